package bindings

import (
	"encoding/base64"
	"io"
	"strings"
	"sync"

	"github.com/klauspost/compress/zstd"
)

// All of an object's annotations must fit in 256 KiB, and a Record may name each cluster many times. So a long one is stored
// as compressedPrefix and the Base64 of its Zstandard frame, in which a name that is repeated takes a few bytes.
const (
	compressedPrefix   = "zstd:"
	longestPlainRecord = 64 << 10
	// longestRecord bounds the memory that a damaged one can ask for.
	longestRecord = 16 << 20
)

// Both are made when they are first needed, which in most fleets is never. Their options are valid.
var (
	encoder = sync.OnceValue(func() *zstd.Encoder {
		e, _ := zstd.NewWriter(nil, zstd.WithEncoderConcurrency(1), zstd.WithWindowSize(1<<20))
		return e
	})
	decoder = sync.OnceValue(func() *zstd.Decoder {
		d, _ := zstd.NewReader(nil, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxMemory(longestRecord))
		return d
	})
)

func compressIfLong(text string) string {
	if len(text) <= longestPlainRecord {
		return text
	}
	return compressedPrefix + base64.StdEncoding.EncodeToString(encoder().EncodeAll([]byte(text), nil))
}

func isCompressed(stored string) bool { return strings.HasPrefix(stored, compressedPrefix) }

// decompress is the reverse of compressIfLong.
func decompress(stored string) (string, error) {
	if !isCompressed(stored) {
		return stored, nil
	}
	frame, err := base64.StdEncoding.DecodeString(strings.TrimPrefix(stored, compressedPrefix))
	if err != nil {
		return "", err
	}
	text, err := decoder().DecodeAll(frame, nil)
	if err == nil && len(text) == 0 {
		err = io.ErrUnexpectedEOF // it must not pass for an empty record
	}
	return string(text), err
}
