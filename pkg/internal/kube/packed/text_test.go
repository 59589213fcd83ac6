package packed

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/klauspost/compress/s2"
	"pgregory.net/rapid"
)

func TestEveryTextComesBackWhateverWasPackedAfterIt(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		words := rapid.SliceOfN(rapid.StringMatching(`[a-z"<é]{0,40}`), 1, 6).Draw(t, "words")
		value := rapid.Custom(func(t *rapid.T) map[string]any {
			phrase := strings.Join(rapid.SliceOfN(rapid.SampledFrom(words), 0, 30).Draw(t, "phrase"), " ")
			return map[string]any{"data": strings.Repeat(phrase, rapid.SampledFrom([]int{0, 1, 1, 3, 300}).Draw(t, "repeats"))}
		})
		values := rapid.SliceOfN(value, 1, 20).Draw(t, "values")
		var packer Packer
		var texts []Text
		for _, value := range values {
			texts = append(texts, packer.Pack(value))
		}
		for i, text := range texts {
			var got map[string]any
			text.Into(&got)
			if diff := cmp.Diff(values[i], got); diff != "" {
				t.Fatalf("value %d (-want +got):\n%s", i, diff)
			}
		}
	})
}

func TestSimilarValuesShareAFewDictionaries(t *testing.T) {
	value := func(number int) map[string]any {
		content := map[string]any{"name": fmt.Sprint("web-", number)}
		for field := range 1000 {
			content[fmt.Sprint(field*7919)] = true
		}
		return content
	}
	var packer Packer
	var last Text
	dictionaries := map[*s2.Dict]bool{}
	for number := range 300 {
		last = packer.Pack(value(number))
		dictionaries[last.dictionary] = true
	}
	var got map[string]any
	last.Into(&got)
	if diff := cmp.Diff(value(299), got); diff != "" {
		t.Errorf("against a full dictionary (-want +got):\n%s", diff)
	}
	alone := (*Packer)(nil).Pack(value(299))
	if len(last.block) > len(alone.block)*2/3 || alone.dictionary != nil {
		t.Errorf("with a dictionary a value takes %d bytes, and without %d", len(last.block), len(alone.block))
	}
	if len(dictionaries) != 9 || len(packer.samples) > s2.MaxDictSize {
		t.Errorf("there are %d dictionaries, and the last has %d bytes", len(dictionaries), len(packer.samples))
	}
}
