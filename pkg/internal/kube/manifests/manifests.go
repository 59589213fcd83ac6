// Package manifests reads Kubernetes objects from users' text.
package manifests

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/yaml"
	sigsyaml "sigs.k8s.io/yaml"
)

// Each calls use for every object in YAML or JSON with any number of documents and lists. An error names its document.
func Each(text []byte, use func(*unstructured.Unstructured) error) error {
	add := func(item runtime.Object) error {
		object := item.(*unstructured.Unstructured)
		if object.GetAPIVersion() == "" || object.GetKind() == "" || object.GetName() == "" && object.GetKind() != "Kustomization" {
			return errors.New("it needs apiVersion, kind and metadata.name")
		}
		if err := use(object); err != nil {
			return fmt.Errorf("%s %s: %w", object.GetKind(), object.GetName(), err)
		}
		return nil
	}
	documents := yaml.NewYAMLReader(bufio.NewReader(bytes.NewReader(separated(text))))
	for number := 1; ; number++ {
		document, err := documents.Read()
		if errors.Is(err, io.EOF) {
			return nil
		}
		object := &unstructured.Unstructured{}
		if err == nil {
			document, err = sigsyaml.YAMLToJSONStrict(document)
		}
		if err == nil && yaml.Unmarshal(document, &object.Object) != nil {
			err = errors.New("it is no Kubernetes object")
		}
		if err == nil && object.IsList() {
			err = object.EachListItem(add)
		} else if err == nil && len(object.Object) > 0 {
			err = add(object)
		}
		if err != nil {
			return fmt.Errorf("document %d: %w", number, err)
		}
	}
}

// separated makes a document of each value in a stream of JSON, such as jq writes. YAML would end after the first.
func separated(text []byte) []byte {
	var documents [][]byte
	for values := json.NewDecoder(bytes.NewReader(text)); ; {
		var value json.RawMessage
		if rest := text[values.InputOffset():]; values.Decode(&value) != nil || value[0] != '{' {
			// What is left is YAML, or a mistake that must be reported.
			if len(documents) > 0 {
				rest = bytes.TrimPrefix(bytes.TrimSpace(rest), []byte("---\n"))
			}
			return bytes.Join(append(documents, rest), []byte("\n---\n"))
		}
		documents = append(documents, value)
	}
}
