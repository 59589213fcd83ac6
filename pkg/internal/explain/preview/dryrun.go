package preview

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/jsonmergepatch"
	"k8s.io/apimachinery/pkg/util/strategicpatch"
	"k8s.io/client-go/dynamic"
	clientgoscheme "k8s.io/client-go/kubernetes/scheme"

	"github.com/tideway-io/tideway/pkg/internal/decide/placement/policy"
	"github.com/tideway-io/tideway/pkg/internal/kube/templates"
	"github.com/tideway-io/tideway/pkg/internal/model"
	"github.com/tideway-io/tideway/pkg/internal/model/scheme"
)

var dryRun = []string{metav1.DryRunAll}

// dryApply returns an object as the hub would store it, with its defaults and after its admission checks. It returns errUnread
// for one that the plan goes on without.
func (s stage) dryApply(ctx context.Context, object *unstructured.Unstructured, r Request) (*unstructured.Unstructured, error) {
	gvk := scheme.Direct(object.GroupVersionKind())
	object.SetGroupVersionKind(gvk)
	kind, err := s.Kind(ctx, gvk.GroupKind())
	switch {
	case errors.Is(err, model.ErrNotServed):
		return nil, fmt.Errorf("the hub has no kind %s in %s; check the spelling, or apply its CRD first", gvk.Kind, gvk.GroupVersion())
	case err != nil:
		return nil, err
	case !slices.Contains(kind.Versions, gvk.Version):
		return nil, fmt.Errorf("the hub has no version %s of this kind; write apiVersion: %s", gvk.Version, scheme.Public(kind.GVK).GroupVersion())
	}
	namespace := cmp.Or(object.GetNamespace(), r.Namespace)
	if !kind.Namespaced {
		namespace = ""
	}
	object.SetNamespace(namespace)
	if _, err := s.Get(ctx, model.RefOf(object)); err != nil {
		return nil, err
	} else if s.unread.Has(model.RefOf(object)) {
		return nil, errUnread
	}
	resource := s.dynamic.Resource(gvk.GroupVersion().WithResource(kind.Resource.Resource))

	// A namespace that the same files create is not there to try anything in.
	tryIn := namespace
	if home := (model.Ref{GroupKind: policy.NamespaceKind, Name: namespace}); s.over[home.GroupKind][home] != nil && s.read[home] == nil {
		tryIn = metav1.NamespaceDefault
	}
	object.SetNamespace(tryIn)
	var result *unstructured.Unstructured
	switch {
	case tryIn != namespace:
		// A policy may name only its own namespace, and naming none means the same.
		selectors, _, _ := unstructured.NestedFieldNoCopy(object.Object, "spec", "resourceSelectors")
		list, _ := selectors.([]any)
		for _, item := range list {
			if selector, _ := item.(map[string]any); selector["namespace"] == namespace {
				delete(selector, "namespace")
			}
		}
		name := object.GetName()
		if result, err = create(ctx, resource.Namespace(tryIn), object); apierrors.IsAlreadyExists(err) {
			object.SetName(name + "-tidectl-plan")
			result, err = create(ctx, resource.Namespace(tryIn), object)
		}
		if object.SetName(name); err == nil {
			result.SetNamespace(namespace)
			result.SetName(name)
		}
	case r.FieldManager != "":
		result, err = resource.Namespace(namespace).Apply(ctx, object.GetName(), object, metav1.ApplyOptions{DryRun: dryRun, FieldManager: r.FieldManager, Force: true})
		// The server quotes a value of the wrong type.
		if before, _, quotes := strings.Cut(fmt.Sprint(err), ", got "); quotes && gvk.Kind == "Secret" {
			err = errors.New(before + "; put the value in quotes")
		}
	default:
		result, err = clientSideApply(ctx, resource.Namespace(namespace), object)
	}
	if status, is := errors.AsType[*apierrors.StatusError](err); is && apierrors.IsNotFound(err) && status.ErrStatus.Details != nil && status.ErrStatus.Details.Kind == "namespaces" {
		return nil, fmt.Errorf("%w; create it, or put it earlier in the files", err)
	} else if err != nil {
		return nil, err
	}
	if result.GroupVersionKind() != kind.GVK {
		return nil, fmt.Errorf("the hub places this kind as %s, and cannot convert what is not stored; write that apiVersion to plan it", kind.GVK.GroupVersion())
	}
	return templates.Trim(kind, result), nil
}

func create(ctx context.Context, client dynamic.ResourceInterface, object *unstructured.Unstructured) (*unstructured.Unstructured, error) {
	return client.Create(ctx, object, metav1.CreateOptions{DryRun: dryRun, FieldValidation: metav1.FieldValidationStrict})
}

// clientSideApply merges as kubectl apply does: a field that was in the last manifest and is not in this one goes.
func clientSideApply(ctx context.Context, client dynamic.ResourceInterface, object *unstructured.Unstructured) (*unstructured.Unstructured, error) {
	live, err := client.Get(ctx, object.GetName(), metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		return create(ctx, client, object)
	} else if err != nil {
		return nil, err
	}
	last := []byte(live.GetAnnotations()[corev1.LastAppliedConfigAnnotation])
	// kubectl's manifest always has its own annotation, so it never takes the others away with the whole map.
	annotations := object.GetAnnotations()
	if annotations == nil {
		annotations = map[string]string{}
	}
	annotations[corev1.LastAppliedConfigAnnotation] = string(last)
	if len(last) > 0 {
		object.SetAnnotations(annotations)
	}
	wanted, err1 := object.MarshalJSON()
	current, err2 := live.MarshalJSON()
	if err := errors.Join(err1, err2); err != nil {
		return nil, err
	}
	var patch []byte
	patchType := types.MergePatchType
	if typed, unknown := clientgoscheme.Scheme.New(object.GroupVersionKind()); unknown != nil {
		patch, err = jsonmergepatch.CreateThreeWayJSONMergePatch(last, wanted, current)
	} else {
		var keys strategicpatch.PatchMetaFromStruct
		if keys, err = strategicpatch.NewPatchMetaFromStruct(typed); err == nil {
			patchType = types.StrategicMergePatchType
			patch, err = strategicpatch.CreateThreeWayMergePatch(last, wanted, current, keys, true)
		}
	}
	if err != nil {
		return nil, fmt.Errorf("merging it with the hub's: %w", err)
	}
	result, err := client.Patch(ctx, object.GetName(), patchType, patch, metav1.PatchOptions{DryRun: dryRun, FieldValidation: metav1.FieldValidationStrict})
	return result, withoutPatch(err)
}

// withoutPatch keeps only the reason why a patch was refused. The server quotes all of it, and so a Secret's values.
func withoutPatch(err error) error {
	if cause, found := apierrors.StatusCause(err, metav1.CauseTypeFieldValueInvalid); found && cause.Field == "patch" {
		rest := strings.TrimPrefix(cause.Message, "Invalid value: ")
		if quoted, unquoted := strconv.QuotedPrefix(rest); unquoted == nil {
			return errors.New(strings.TrimPrefix(rest[len(quoted):], ": "))
		}
	}
	return err
}
