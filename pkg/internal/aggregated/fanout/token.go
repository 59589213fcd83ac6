package fanout

import (
	"bytes"
	"compress/gzip"
	"encoding/base64"
	"encoding/json"
	"io"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

const largestPosition = 1 << 20

// position is what a continue token holds. It grants nothing: each page is authorized anew.
type position struct {
	Path string `json:"path"`
	// Type is the kind of list, for a last page that no member answers.
	Type metav1.TypeMeta `json:"type"`
	// Cluster is the first that has more items, and Continue is its own token, if some of them were listed.
	Cluster  string `json:"cluster"`
	Continue string `json:"continue,omitempty"`
	// LeftOut are the later clusters that an earlier page has named in a warning. No page waits for them again.
	LeftOut []string `json:"leftOut,omitempty"`
}

// token is compressed because it may have hundreds of names, and has to fit in a URL.
func (p position) token() string {
	var packed bytes.Buffer
	writer := gzip.NewWriter(&packed)
	_ = json.NewEncoder(writer).Encode(p) // strings are written to memory
	_ = writer.Close()
	return base64.RawURLEncoding.EncodeToString(packed.Bytes())
}

func parseToken(token, path string) (position, error) {
	var p position
	invalid := apierrors.NewBadRequest("the continue token is not one that this list of all members gave out")
	reader, err := gzip.NewReader(base64.NewDecoder(base64.RawURLEncoding, bytes.NewBufferString(token)))
	if err != nil {
		return p, invalid
	}
	text, err := io.ReadAll(io.LimitReader(reader, largestPosition))
	if err != nil || json.Unmarshal(text, &p) != nil || p.Path != path || p.Cluster == "" || p.Type.Kind == "" {
		return p, invalid
	}
	return p, nil
}
