package bindings

import (
	"encoding/base64"
	"io"
	"strings"

	"github.com/klauspost/compress/zstd"
)

// All of an object's annotations must fit in 256 KiB, and a Record or a placement may name each cluster many times. So a long
// one is stored as compressedPrefix and the Base64 of its Zstandard frame, in which a name that is repeated takes a few bytes.
const (
	compressedPrefix   = "zstd:"
	longestPlainRecord = 64 << 10
	// longestPlainPlacement is higher, since Karmada's clients can read only JSON there.
	longestPlainPlacement = 112 << 10
	// longestRecord bounds the memory that one written by hand can ask for, which is many times its length once it is decoded.
	// With every list full, that of 1,000 clusters has about a third of this.
	longestRecord = 2 << 20
)

// compressIfOver leaves alone a text that decompress would refuse, so that the API server refuses to store it.
func compressIfOver(longest int, text string) string {
	if len(text) <= longest || len(text) > longestRecord {
		return text
	}
	// The options are valid.
	encoder, _ := zstd.NewWriter(nil, zstd.WithEncoderConcurrency(1), zstd.WithWindowSize(1<<20), zstd.WithLowerEncoderMem(true))
	return compressedPrefix + base64.StdEncoding.EncodeToString(encoder.EncodeAll([]byte(text), nil))
}

func isCompressed(stored string) bool { return strings.HasPrefix(stored, compressedPrefix) }

// decompress is the reverse of compressIfOver.
func decompress(stored string) (string, error) {
	if !isCompressed(stored) {
		return stored, nil
	}
	frame, err := base64.StdEncoding.DecodeString(strings.TrimPrefix(stored, compressedPrefix))
	if err != nil {
		return "", err
	}
	decoder, err := zstd.NewReader(nil, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxMemory(longestRecord))
	if err != nil {
		return "", err
	}
	defer decoder.Close()
	text, err := decoder.DecodeAll(frame, nil)
	if err == nil && len(text) == 0 {
		err = io.ErrUnexpectedEOF // it must not pass for an empty record
	}
	return string(text), err
}
