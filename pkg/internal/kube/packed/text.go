package packed

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"math/bits"
	"slices"
	"sync"

	"github.com/klauspost/compress/s2"
	utiljson "k8s.io/apimachinery/pkg/util/json"
)

// longestSample keeps one large value from pushing all others out of a dictionary, which holds 64 KiB.
const longestSample = 8 << 10

// Packer compresses values that resemble each other, such as the objects of one kind, against a dictionary of earlier ones.
// It adds the 1st, 2nd, 4th, 8th value and so on, which bounds how many dictionaries there ever are. Those outlive the values.
// The zero Packer is ready, and it is safe for concurrent use. A nil one keeps no dictionary.
type Packer struct {
	mu         sync.Mutex
	packed     uint64
	samples    []byte
	dictionary *s2.Dict
}

// Text is a value as compressed JSON.
type Text struct {
	block []byte
	// dictionary may be nil.
	dictionary *s2.Dict
}

// buffers hold a value's two forms on its way into or out of a Text.
type buffers struct {
	plain bytes.Buffer
	block []byte
}

var spareBuffers = sync.Pool{New: func() any { return &buffers{} }}

// errOddYear is for a typed value that may not come back from its JSON.
var errOddYear = errors.New("a time may lie outside the years 0 to 9999")

// oddYears begin what a time at either end of those years can become in UTC. A metav1.Time writes them, but cannot read them.
var oddYears = [][]byte{[]byte(`"10000-01-`), []byte(`"-0001-12-`)}

// Pack takes content that was decoded from JSON, and so can be encoded.
func (p *Packer) Pack(content map[string]any) Text {
	b := spareBuffers.Get().(*buffers)
	defer spareBuffers.Put(b)
	_ = b.encode(content)
	return p.compress(b)
}

// packTyped is Pack for a value that has a Go type.
func (p *Packer) packTyped(value any) (Text, error) {
	b := spareBuffers.Get().(*buffers)
	defer spareBuffers.Put(b)
	if err := b.encode(value); err != nil {
		return Text{}, fmt.Errorf("packing a %T: %w", value, err)
	}
	if slices.ContainsFunc(oddYears, func(year []byte) bool { return bytes.Contains(b.plain.Bytes(), year) }) {
		return Text{}, errOddYear
	}
	return p.compress(b), nil
}

func (b *buffers) encode(value any) error {
	b.plain.Reset()
	return json.NewEncoder(&b.plain).Encode(value)
}

func (p *Packer) compress(b *buffers) Text {
	dictionary := p.dictionaryFor(b.plain.Bytes())
	encode := s2.Encode
	if dictionary != nil {
		encode = dictionary.Encode
	}
	b.block = encode(b.block[:cap(b.block)], b.plain.Bytes())
	return Text{block: bytes.Clone(b.block), dictionary: dictionary}
}

// dictionaryFor counts a value, and returns nil while there is too little to make a dictionary of.
func (p *Packer) dictionaryFor(plain []byte) *s2.Dict {
	if p == nil {
		return nil
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	p.packed++
	if bits.OnesCount64(p.packed) == 1 {
		earlier := p.samples[max(0, len(p.samples)+longestSample-s2.MaxDictSize):]
		p.samples = slices.Concat(earlier, plain[:min(len(plain), longestSample)])
		p.dictionary = s2.MakeDict(p.samples, nil)
	}
	return p.dictionary
}

// Into decodes the Text into an empty value of the type that it was made from.
func (t Text) Into(value any) {
	b := spareBuffers.Get().(*buffers)
	defer spareBuffers.Put(b)
	decode := s2.Decode
	if t.dictionary != nil {
		decode = t.dictionary.Decode
	}
	b.block, _ = decode(b.block[:cap(b.block)], t.block) // a Packer has encoded both
	_ = utiljson.Unmarshal(b.block, value)
}
