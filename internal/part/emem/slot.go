package emem

import (
	"strings"
	"time"

	"github.com/docket/docket/record"
)

// A record counts time in slots, whose length its band implies. In seconds:
const (
	ultraFast   = 3_600
	fast        = 86_400
	composite8  = 691_200
	composite16 = 1_382_400
	medium      = 2_592_000
	slow        = 31_536_000
)

var bandSlots = [...]struct {
	prefix string
	length uint64
}{
	{"indices.", fast}, {"s2.", fast}, {"weather.", ultraFast}, {"cams.", ultraFast},
	{"modis.lst_day_8day", composite8}, {"modis.ndvi_mean", composite16}, {"modis.burned_area_monthly", medium},
	{"overture.", slow}, {"geotessera", slow},
}

// slotLength returns 0 if the length cannot be told.
func (r *Record) slotLength() uint64 {
	for _, band := range bandSlots {
		if strings.HasPrefix(r.Band, band.prefix) {
			return band.length
		}
	}
	// Of any other band, it is the length that puts the capture in the slot.
	if captured, ok := r.captured(); ok {
		for _, length := range [...]uint64{ultraFast, fast, composite8, composite16, medium, slow} {
			if uint64(max(captured.Unix(), 0))/length == r.Slot {
				return length
			}
		}
	}
	return 0
}

func (r *Record) captured() (time.Time, bool) {
	if len(r.Sources) == 0 {
		return time.Time{}, false
	}
	captured, err := time.Parse(time.RFC3339, r.Sources[0].CapturedAt)
	return captured, err == nil
}

// static reports whether the record is about no particular time.
func (r *Record) static() bool { return r.Kind != derivative && r.Slot == 0 && r.slotLength() == 0 }

// lastSecond is that of the year 9999.
const lastSecond = 253_402_300_799

// period returns the first and last instants of the record's slot or window.
func (r *Record) period() (first, last record.Time, known bool) {
	from, to := r.Slot, r.Slot
	if r.Kind == derivative {
		from, to = r.Window[0], r.Window[1]
	}
	length := r.slotLength()
	if length == 0 || from > to || to >= lastSecond/length {
		return 0, 0, false
	}
	return record.Time(from * length * 1e6), record.Time((to+1)*length*1e6 - 1), true
}

// validTime returns the start of the record's slot, so that versions of one slot
// are ordered by signing time, as emem orders them. A static band's slot starts
// in 1970. Where the slot cannot be told, it is the signing time.
func (r *Record) validTime() record.Time {
	if first, _, known := r.period(); known || r.static() {
		return first
	}
	return r.signed
}
