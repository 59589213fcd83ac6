package override

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	jsonpatch "github.com/evanphx/json-patch/v5"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	utiljson "k8s.io/apimachinery/pkg/util/json"
	"sigs.k8s.io/yaml"

	policyv1alpha1 "github.com/tideway-io/tideway/apis/policy/v1alpha1"
	"github.com/tideway-io/tideway/pkg/internal/decide/placement/podspec"
)

// target is the object being changed. No error quotes it, since it may be a Secret.
type target struct{ *unstructured.Unstructured }

// containers are the object's own, not copies.
func (t target) containers() (all []map[string]any) {
	for _, key := range []string{"initContainers", "containers"} {
		value, _, _ := unstructured.NestedFieldNoCopy(t.Object, append(podspec.Path(t.GroupVersionKind().GroupKind()), key)...)
		list, _ := value.([]any)
		for _, item := range list {
			if container, ok := item.(map[string]any); ok {
				all = append(all, container)
			}
		}
	}
	return all
}

func (t target) image(o policyv1alpha1.ImageOverrider) error {
	if o.Predicate != nil {
		return t.editText(o.Predicate.Path, func(name string) (string, error) { return changeImage(name, o), nil })
	}
	for _, container := range t.containers() {
		if name, ok := container["image"].(string); ok {
			container["image"] = changeImage(name, o)
		}
	}
	return nil
}

func (t target) list(key string) func(policyv1alpha1.ListOverrider) error {
	return func(o policyv1alpha1.ListOverrider) error {
		for _, container := range t.containers() {
			if container["name"] != o.ContainerName {
				continue
			}
			items, _, _ := unstructured.NestedStringSlice(container, key)
			if o.Operator == policyv1alpha1.OperatorAdd {
				items = append(items, o.Value...)
			} else {
				items = slices.DeleteFunc(items, func(item string) bool { return slices.Contains(o.Value, item) })
			}
			if delete(container, key); len(items) > 0 {
				return unstructured.SetNestedStringSlice(container, items, key)
			}
		}
		return nil
	}
}

func (t target) metadata(key string) func(policyv1alpha1.MapOverrider) error {
	return func(o policyv1alpha1.MapOverrider) error {
		values := map[string]string{}
		present, _, _ := unstructured.NestedStringMap(t.Object, "metadata", key)
		maps.Copy(values, present)
		for name, value := range o.Value {
			if _, exists := values[name]; o.Operator == policyv1alpha1.OperatorRemove {
				delete(values, name)
			} else if exists || o.Operator == policyv1alpha1.OperatorAdd {
				values[name] = value
			}
		}
		return unstructured.SetNestedStringMap(t.Object, values, "metadata", key)
	}
}

func (t target) field(o policyv1alpha1.FieldOverrider) error {
	return t.editText(o.FieldPath, func(text string) (string, error) {
		document, operations, format := []byte(text), o.JSON, "JSON"
		if len(o.YAML) > 0 {
			operations, format = o.YAML, "YAML"
			document, _ = yaml.YAMLToJSON(document) // nothing is no JSON
			if holdsSeveral(text) {
				return "", fmt.Errorf("%s holds several YAML documents, and all but the first would be lost", o.FieldPath)
			}
		}
		if !json.Valid(document) {
			return "", fmt.Errorf("%s does not hold %s", o.FieldPath, format)
		}
		var err error
		for _, operation := range operations {
			if document, err = patch(document, operation.Operator, operation.SubPath, operation.Value); err != nil {
				return "", err
			}
		}
		if len(o.YAML) > 0 {
			document, err = yaml.JSONToYAML(document)
		}
		return string(document), err
	})
}

var laterDocument = regexp.MustCompile(`(?ms)^\s*[^#%\s-].*?^---(\s.*?)?^\s*[^#\s]`)

func holdsSeveral(text string) bool { return laterDocument.MatchString(text) }

func (t target) plaintext(o policyv1alpha1.PlaintextOverrider) error {
	document, err := json.Marshal(t.Object)
	if err == nil {
		document, err = patch(document, o.Operator, o.Path, o.Value)
	}
	if err != nil {
		return err
	}
	var patched map[string]any
	if utiljson.Unmarshal(document, &patched) != nil || patched == nil {
		return errors.New("the result is no object")
	}
	t.Object = patched
	return nil
}

// editText replaces the string at a JSON pointer.
func (t target) editText(pointer string, edit func(string) (string, error)) error {
	var value any = t.Object
	for _, token := range strings.Split(pointer, "/")[1:] {
		token = strings.NewReplacer("~1", "/", "~0", "~").Replace(token)
		list, _ := value.([]any)
		fields, _ := value.(map[string]any)
		if i, err := strconv.Atoi(token); err == nil && 0 <= i && i < len(list) {
			value = list[i]
		} else {
			value = fields[token]
		}
	}
	text, isText := value.(string)
	if !isText {
		return fmt.Errorf("there is no string at %s", pointer)
	}
	text, err := edit(text)
	if err != nil {
		return err
	}
	encoded, _ := json.Marshal(text) // a string always encodes
	return t.plaintext(policyv1alpha1.PlaintextOverrider{Path: pointer, Operator: policyv1alpha1.OperatorReplace, Value: &apiextensionsv1.JSON{Raw: encoded}})
}

func patch(document []byte, operator policyv1alpha1.Operator, pointer string, value *apiextensionsv1.JSON) (patched []byte, err error) {
	if pointer != "" && !strings.HasPrefix(pointer, "/") {
		return nil, fmt.Errorf("the path %q must begin with a slash", pointer)
	}
	encoded, err := json.Marshal([]map[string]any{{"op": operator, "path": pointer, "value": value}})
	if err != nil {
		return nil, err
	}
	operations, err := jsonpatch.DecodePatch(encoded)
	if err == nil {
		patched, err = operations.ApplyWithOptions(document, &jsonpatch.ApplyOptions{SupportNegativeIndices: true})
	}
	if err != nil && operator == policyv1alpha1.OperatorAdd {
		return nil, fmt.Errorf("cannot add %s, whose parent does not exist", pointer)
	} else if err != nil {
		return nil, fmt.Errorf("cannot %s %s, which does not exist", operator, pointer)
	}
	return patched, nil
}
