package revision

import (
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"github.com/klauspost/compress/zstd"
	corev1 "k8s.io/api/core/v1"

	"github.com/tideway-io/tideway/pkg/internal/model"
	"github.com/tideway-io/tideway/pkg/internal/model/record"
)

// Each revision is an immutable Secret in the hub's own namespace.
const (
	Namespace                    = "tideway-system"
	SecretType corev1.SecretType = "tideway.io/revision"
	// SecretKey has a record, compressed with Zstandard.
	SecretKey = "revision"
	// NameLabel has the revision's name.
	NameLabel = "tideway.io/revision"
	// WorkloadAnnotation has the template, as JSON.
	WorkloadAnnotation = "tideway.io/revision-of"
)

// longestText bounds the memory that a revision takes when it is read.
const longestText = 32 << 20

// ErrTooLarge means that a revision does not fit in a Secret.
var ErrTooLarge = errors.New("the workload, its dependencies and its overrides take more than 1 MiB when compressed; " +
	"give a large ConfigMap or Secret a policy of its own")

// SecretName is that of one of a template's revisions.
func SecretName(workload model.Ref, name string) string {
	sum := sha256.Sum256(fmt.Append(nil, workload.GroupKind, "/", workload.Namespace, "/", workload.Name))
	return fmt.Sprintf("tideway-revision-%x-%s", sum[:10], name)
}

var format = record.Format[Content]{Key: SecretKey, Version: 1, Check: func(c Content) error {
	if c.Workload.Template == nil || slices.ContainsFunc(c.Dependencies, func(o Object) bool { return o.Template == nil }) {
		return errors.New("it lacks an object")
	}
	return nil
}}

// Encode returns the value for SecretKey, or ErrTooLarge.
func (c *Content) Encode() ([]byte, error) {
	text := format.Write(*c)
	if len(text) > longestText {
		return nil, ErrTooLarge
	}
	// The options are valid.
	encoder, _ := zstd.NewWriter(nil, zstd.WithEncoderConcurrency(1), zstd.WithWindowSize(1<<20), zstd.WithLowerEncoderMem(true))
	data := encoder.EncodeAll([]byte(text), nil)
	if len(data) > corev1.MaxSecretSize {
		return nil, ErrTooLarge
	}
	return data, nil
}

// Decode is the reverse of Encode. Its error quotes nothing of the content, which may be secret.
func Decode(data []byte) (*Content, error) {
	decoder, _ := zstd.NewReader(nil, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxMemory(longestText)) // the options are valid
	defer decoder.Close()
	text, err := decoder.DecodeAll(data, nil)
	if err != nil || len(text) == 0 {
		return nil, errors.New("its content is damaged")
	}
	content, err := format.Read(string(text))
	if err != nil {
		return nil, errors.New("its content is damaged, or from a later release")
	}
	return &content, nil
}

// EncodeWorkload is the value of WorkloadAnnotation.
func EncodeWorkload(ref model.Ref) string {
	text, _ := json.Marshal([]string{ref.GroupKind.Group, ref.GroupKind.Kind, ref.Namespace, ref.Name}) // strings always encode
	return string(text)
}

// DecodeWorkload returns false for a text that EncodeWorkload has not made.
func DecodeWorkload(text string) (ref model.Ref, ok bool) {
	var parts []string
	if json.Unmarshal([]byte(text), &parts) != nil || len(parts) != 4 {
		return ref, false
	}
	ref.GroupKind.Group, ref.GroupKind.Kind, ref.Namespace, ref.Name = parts[0], parts[1], parts[2], parts[3]
	return ref, ref.Name != ""
}
