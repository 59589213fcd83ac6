package render

import (
	"bytes"
	"encoding/json"

	"k8s.io/apimachinery/pkg/types"
)

// ForMembers makes the manifests of a Namespace, which differ only in their MembershipAnnotation and in the hash that covers it.
// It is not safe for concurrent use.
type ForMembers struct {
	content *unmarked
	// common is the manifest with an empty membership.
	common *Manifest
}

// NewForMembers renders what the members have in common. The source's Annotations are replaced.
func NewForMembers(source Source) (*ForMembers, error) {
	content, err := renderContent(source, Share{})
	if err != nil {
		return nil, err
	}
	f := &ForMembers{content: content}
	f.common, err = f.mark("")
	return f, err
}

// For returns what Render would for one member. That is the member's earlier manifest, which may be nil, if nothing has changed.
func (f *ForMembers) For(membership types.UID, earlier *Manifest) (*Manifest, error) {
	if earlier != nil && earlier.membership == membership && f.common.Same(earlier.common) && bytes.Equal(f.common.text, earlier.common.text) {
		return earlier, nil
	}
	m, err := f.mark(membership)
	m.common, m.membership, m.text = f.common, membership, nil
	return m, err
}

// memberJSON puts a member's two annotations into the common text, which is kept once for all members. The annotations come
// before any other key of the same name, and within a value the quotes would be escaped.
func (m *Manifest) memberJSON() []byte {
	entry := func(key, value string) []byte {
		text, _ := json.Marshal(map[string]string{key: value}) // strings always encode
		return bytes.Trim(text, "{}")
	}
	text := bytes.Replace(m.common.text, entry(MembershipAnnotation, ""), entry(MembershipAnnotation, string(m.membership)), 1)
	return bytes.Replace(text, entry(HashAnnotation, m.common.Hash.String()), entry(HashAnnotation, m.Hash.String()), 1)
}

func (f *ForMembers) mark(membership types.UID) (*Manifest, error) {
	f.content.source.Annotations = map[string]string{MembershipAnnotation: string(membership)}
	return f.content.mark()
}
