package apiserver

import (
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
)

// patch takes a patch that has been decoded from JSON.
func (s *Server) patch(w write, patchType types.PatchType, patch any) (*Object, error) {
	if patchType == types.ApplyPatchType && w.subresource != scaleSubresource {
		return s.apply(w, asMap(patch))
	}
	old := s.Get(w.ref())
	if old == nil {
		return nil, w.notFound()
	}
	var patched any = old.Content
	if w.subresource == scaleSubresource {
		patched = scaleOf(old).Content
	}
	switch {
	case patchType == types.MergePatchType:
		patched = mergePatch(patched, patch)
	case patchType == types.StrategicMergePatchType && !w.kind.is(custom):
		patched = w.kind.shape.strategicPatch(patched, patch)
	case patchType == types.JSONPatchType:
		var err error
		patched, err = jsonPatch(patched, asList(patch))
		if err != nil {
			return nil, genericError(http.StatusUnprocessableEntity, err.Error())
		}
	default:
		return nil, genericError(http.StatusUnsupportedMediaType, fmt.Sprintf("a patch of type %s is not supported here", patchType))
	}
	return s.replace(w, old, asMap(patched))
}

func genericError(code int, message string) error {
	return apierrors.NewGenericServerResponse(code, "", schema.GroupResource{}, "", message, 0, false)
}

// mergePatch follows RFC 7386.
func mergePatch(value, patch any) any {
	fields, isMap := patch.(map[string]any)
	if !isMap {
		return patch
	}
	patched := clone(asMap(value))
	for name, change := range fields {
		setOrDelete(patched, name, mergePatch(patched[name], change))
	}
	return patched
}

// strategicPatch is mergePatch that also merges lists by their keys. Of the directives it knows only "$patch": "delete".
func (s *shape) strategicPatch(value, patch any) any {
	if fields, isMap := patch.(map[string]any); isMap {
		patched := clone(asMap(value))
		for name, change := range fields {
			setOrDelete(patched, name, s.child(name).strategicPatch(patched[name], change))
		}
		return patched
	}
	changes, isList := patch.([]any)
	if !isList || !s.mergesItems() {
		return patch
	}
	items := slices.Clone(asList(value))
	var added []any
	for _, change := range changes {
		i := slices.IndexFunc(items, func(item any) bool { return s.identify(item) == s.identify(change) })
		isDeletion := lookUp(change, "$patch") == "delete"
		switch {
		case isDeletion && i >= 0:
			items = slices.Delete(items, i, i+1)
		case i >= 0:
			items[i] = s.items.strategicPatch(items[i], change)
		case !isDeletion:
			added = append(added, change)
		}
	}
	return append(added, items...)
}

var errNoSuchPath = errors.New("the path does not exist")

// jsonPatch follows RFC 6902, without move and copy.
func jsonPatch(value any, operations []any) (any, error) {
	for _, item := range operations {
		operation := asMap(item)
		name, pointer := asString(operation["op"]), asString(operation["path"])
		if !slices.Contains([]string{"add", "replace", "remove", "test"}, name) || !strings.HasPrefix(pointer, "/") {
			return nil, fmt.Errorf("the operation %q on %q is not supported", name, pointer)
		}
		var err error
		value, err = operate(value, name, strings.Split(pointer, "/")[1:], operation["value"])
		if err != nil {
			return nil, fmt.Errorf("%s %s: %w", name, pointer, err)
		}
	}
	return value, nil
}

func operate(value any, operation string, path []string, operand any) (any, error) {
	if len(path) == 0 {
		switch {
		case operation == "test" && !equal(value, operand):
			return nil, errors.New("the test failed")
		case operation == "test":
			return value, nil
		case operation == "remove" && value == nil:
			return nil, errNoSuchPath
		case operation == "remove":
			return nil, nil
		}
		return operand, nil
	}
	step := strings.ReplaceAll(strings.ReplaceAll(path[0], "~1", "/"), "~0", "~")
	if fields, isMap := value.(map[string]any); isMap {
		child, err := operate(fields[step], operation, path[1:], operand)
		return with(fields, step, child), err
	}
	items, isList := value.([]any)
	i, err := strconv.Atoi(step)
	if step == "-" {
		i, err = len(items), nil
	}
	switch {
	case !isList || err != nil || i < 0 || i > len(items):
		return nil, errNoSuchPath
	case operation == "add" && len(path) == 1:
		return slices.Concat(items[:i], []any{operand}, items[i:]), nil
	case i == len(items):
		return nil, errNoSuchPath
	case operation == "remove" && len(path) == 1:
		return slices.Concat(items[:i], items[i+1:]), nil
	}
	child, err := operate(items[i], operation, path[1:], operand)
	return slices.Concat(items[:i], []any{child}, items[i+1:]), err
}
