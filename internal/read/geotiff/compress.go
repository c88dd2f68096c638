package geotiff

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"

	"github.com/klauspost/compress/zlib"
	"github.com/klauspost/compress/zstd"
	"golang.org/x/image/tiff/lzw"
)

// Values of the Compression tag.
const (
	compressionNone       = 1
	compressionLZW        = 5
	compressionJPEG       = 7
	compressionDeflate    = 8
	compressionPackBits   = 32773
	compressionOldDeflate = 32946
	compressionLERC       = 34887
	compressionZSTD       = 50000
	compressionWebP       = 50001
)

func checkCompression(scheme int) error {
	switch scheme {
	case compressionNone, compressionLZW, compressionDeflate, compressionOldDeflate, compressionPackBits, compressionZSTD:
		return nil
	}
	names := map[int]string{compressionJPEG: "JPEG", compressionLERC: "LERC", compressionWebP: "WebP"}
	name := cmp.Or(names[scheme], fmt.Sprintf("type %d", scheme))
	return fmt.Errorf("%s compression is not supported: rewrite the file with gdal_translate -co COMPRESS=DEFLATE", name)
}

// decompress returns at least need bytes of a block that holds at most limit.
func decompress(scheme int, stored []byte, need, limit int) ([]byte, error) {
	var decoded []byte
	var err error
	switch scheme {
	case compressionNone:
		decoded = stored
	case compressionPackBits:
		decoded = unpackBits(stored, need)
	case compressionLZW:
		// LZW has no checksum, and some writers leave out its end code.
		decoded = make([]byte, need)
		_, err = io.ReadFull(lzw.NewReader(bytes.NewReader(stored), lzw.MSB, 8), decoded)
	case compressionZSTD:
		decoded, err = unzstd(stored, limit)
	default:
		decoded, err = inflate(stored, limit)
	}
	if err == nil && len(decoded) < need {
		err = fmt.Errorf("it holds %d bytes of %d", len(decoded), need)
	}
	if err != nil {
		return nil, fmt.Errorf("the data is damaged: %w", err)
	}
	return decoded, nil
}

func inflate(stored []byte, limit int) ([]byte, error) {
	r, err := zlib.NewReader(bytes.NewReader(stored))
	if err != nil {
		return nil, err
	}
	return readToEnd(r, limit)
}

func unzstd(stored []byte, limit int) ([]byte, error) {
	r, err := zstd.NewReader(bytes.NewReader(stored), zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxMemory(2*MaxBlock))
	if err != nil {
		return nil, err
	}
	defer r.Close()
	return readToEnd(r, limit)
}

// readToEnd reads a whole stream, although a pixel needs only its start,
// because the checksum is at the end: a damaged block must not give a value.
func readToEnd(r io.Reader, limit int) ([]byte, error) {
	decoded := make([]byte, limit+1)
	for size := 0; size <= limit; {
		n, err := r.Read(decoded[size:])
		size += n
		if err == io.EOF && size <= limit {
			return decoded[:size], nil
		}
		if err != nil && err != io.EOF {
			return nil, err
		}
	}
	return nil, errors.New("it holds more than its pixels")
}

func unpackBits(stored []byte, need int) []byte {
	var decoded []byte
	for len(stored) > 1 && len(decoded) < need {
		n := int(int8(stored[0]))
		stored = stored[1:]
		switch {
		case n >= 0:
			n = min(n+1, len(stored))
			decoded = append(decoded, stored[:n]...)
			stored = stored[n:]
		case n > -128:
			decoded = append(decoded, bytes.Repeat(stored[:1], 1-n)...)
			stored = stored[1:]
		}
	}
	return decoded
}
