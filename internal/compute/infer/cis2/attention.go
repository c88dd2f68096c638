package cis2

// A Cache holds the keys and values of one attention head, in blocks of
// PanelRows positions. It grows a block at a time and is never copied.
type Cache struct {
	blocks []cacheBlock
}

// The two halves of a block are laid out so that each lane has a sum to itself:
// a position for the scores, a dimension for the weighted values.
type cacheBlock struct {
	keys   []float32 // [dimension][position]
	values []float32 // [dimension / PanelRows][position][dimension % PanelRows]
}

// Set stores the key and value of a position. The cache must hold all earlier ones.
func (c *Cache) Set(position int, key, value []float32) {
	if position/PanelRows == len(c.blocks) {
		c.blocks = append(c.blocks, cacheBlock{
			keys:   make([]float32, len(key)*PanelRows),
			values: make([]float32, Padded(len(value))*PanelRows),
		})
	}
	block, slot := c.blocks[position/PanelRows], position%PanelRows
	for i, element := range key {
		block.keys[i*PanelRows+slot] = element
	}
	for first := 0; first < len(value); first += PanelRows {
		copy(block.values[(first+slot)*PanelRows:][:PanelRows], value[first:])
	}
}

// AttendScratch returns how much scratch space Attend needs for count positions.
func AttendScratch(count int) int { return PanelRows + Padded(count) }

// Attend writes to out the attention of query over the first count positions.
func (k *Kernels) Attend(out, query []float32, cache *Cache, count int, scratch []float32) {
	sums, scores := scratch[:PanelRows], scratch[PanelRows:AttendScratch(count)]
	blocks := cache.blocks[:len(scores)/PanelRows]

	clear(scores)
	for i, block := range blocks {
		k.accumulate(scores[i*PanelRows:][:PanelRows], block.keys, query)
	}
	weights := scores[:count]
	scale := rsqrt(float32(len(query)))
	for i := range weights {
		weights[i] = mul(weights[i], scale)
	}
	k.softmax(weights)

	for first := 0; first < len(out); first += PanelRows {
		clear(sums)
		for i, block := range blocks {
			inBlock := weights[i*PanelRows : min((i+1)*PanelRows, count)]
			k.accumulate(sums, block.values[first*PanelRows:], inBlock)
		}
		copy(out[first:], sums)
	}
}
