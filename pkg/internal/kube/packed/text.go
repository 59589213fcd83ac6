package packed

import (
	"bytes"
	"encoding/json"
	"fmt"
	"sync"

	"github.com/klauspost/compress/s2"
	utiljson "k8s.io/apimachinery/pkg/util/json"
)

// Text is a value as compressed JSON.
type Text []byte

// buffers hold a value's two forms on its way into or out of a Text.
type buffers struct {
	plain bytes.Buffer
	block []byte
}

var spareBuffers = sync.Pool{New: func() any { return &buffers{} }}

// TextOf fails only for what JSON cannot hold.
func TextOf(value any) (Text, error) {
	b := spareBuffers.Get().(*buffers)
	defer spareBuffers.Put(b)
	b.plain.Reset()
	if err := json.NewEncoder(&b.plain).Encode(value); err != nil {
		return nil, fmt.Errorf("packing a %T: %w", value, err)
	}
	b.block = s2.Encode(b.block[:cap(b.block)], b.plain.Bytes())
	return bytes.Clone(b.block), nil
}

// Into decodes the Text into an empty value of the type that it was made from.
func (t Text) Into(value any) {
	b := spareBuffers.Get().(*buffers)
	defer spareBuffers.Put(b)
	b.block, _ = s2.Decode(b.block[:cap(b.block)], t) // TextOf has encoded both
	_ = utiljson.Unmarshal(b.block, value)
}
