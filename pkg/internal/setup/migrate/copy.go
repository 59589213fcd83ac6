package migrate

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/dynamic"

	"github.com/tideway-io/tideway/pkg/internal/decide/placement/defaulted"
	"github.com/tideway-io/tideway/pkg/internal/decide/placement/policy"
	"github.com/tideway-io/tideway/pkg/internal/decide/placement/render"
	"github.com/tideway-io/tideway/pkg/internal/kube/bindingclient"
	"github.com/tideway-io/tideway/pkg/internal/model/scheme"
	"github.com/tideway-io/tideway/pkg/internal/setup/join"
)

func (m *migration) copying(order ...stage) func(context.Context) error {
	return func(ctx context.Context) error {
		for _, now := range order {
			if err := m.each(ctx, func(it *item) bool { return it.stage == now }, m.copy); err != nil {
				return err
			}
		}
		return nil
	}
}

func (m *migration) onHub(it *item) dynamic.ResourceInterface {
	resource := it.resource
	resource.Version = scheme.Direct(it.source.GroupVersionKind()).Version
	return m.hub.dynamic.Resource(resource).Namespace(it.ref.Namespace)
}

// copy brings one object to the hub. It replaces nothing but a template of its own that is still on hold.
func (m *migration) copy(ctx context.Context, it *item) error {
	wanted := portable(it.source)
	hash := contentHash(wanted)
	wanted.SetGroupVersionKind(scheme.Direct(wanted.GroupVersionKind()))
	declareMetrics(wanted)
	if annotate(wanted, render.MigratedAnnotation, hash); it.isTemplate() {
		annotate(wanted, render.MigratingAnnotation, "true")
	}
	have, err := m.onHub(it).Get(ctx, it.ref.Name, metav1.GetOptions{})
	switch {
	case apierrors.IsNotFound(err) && !m.finished.IsZero() && !it.source.GetCreationTimestamp().After(m.finished):
		m.report.note(it.String(), "it was carried before, and has since been deleted on the hub")
		return nil
	case apierrors.IsNotFound(err):
		if err = m.create(ctx, it, wanted); apierrors.IsAlreadyExists(err) {
			return m.copy(ctx, it) // the hub's own controllers were faster, as with a namespace's default account
		}
		return m.refusal(it, err)
	case err != nil:
		return m.refusal(it, err)
	}

	carried := have.GetAnnotations()[render.MigratedAnnotation]
	switch {
	case carried == hash || it.stage == stageCredentials && m.fleetHas(it):
		it.hub = have // any difference is an edit on the hub
	case carried != "" && have.GetAnnotations()[render.MigratingAnnotation] != "":
		wanted.SetResourceVersion(have.GetResourceVersion())
		it.hub, err = m.onHub(it).Update(ctx, wanted, metav1.UpdateOptions{DryRun: m.dryRun(), FieldValidation: metav1.FieldValidationStrict})
	case !agrees(withoutAccess(wanted), have):
		m.fail(it, "the hub has a different object of this name, which stays; make the two equal")
	case carried == "" && (it.binding != nil || it.everywhere()):
		err = m.hold(ctx, it, have, hash)
	case carried == "" && it.stage == stageClusters && have.GetAnnotations()[join.MigratedAtAnnotation] == "":
		// It joined while Karmada ran. From now on, joining again may revoke Karmada's tokens.
		annotations := map[string]string{join.MigratedAtAnnotation: time.Now().UTC().Format(time.RFC3339)}
		it.hub, err = patchMetadata(ctx, m.onHub(it), it.ref.Name, map[string]any{"annotations": annotations}, m.dryRun())
	default:
		it.hub = have
	}
	if it.hub != nil {
		m.report.count(it.ref.GroupKind.Kind, false)
	}
	return m.refusal(it, err)
}

func (m *migration) create(ctx context.Context, it *item, wanted *unstructured.Unstructured) (err error) {
	if it.stage == stageCredentials {
		markAsSystem(wanted)
	}
	if it.is("Service") {
		// To create it with what Karmada's server picked would make that the user's choice.
		chosen := defaulted.WithoutAllocated(it.source)
		for _, field := range []string{"ipFamilies", "ipFamilyPolicy", "healthCheckNodePort"} {
			if (defaulted.Path{"spec", field}).In(chosen.Object) == nil {
				unstructured.RemoveNestedField(wanted.Object, "spec", field)
			}
		}
	}
	// Strictly, so that a field which the hub does not know is reported instead of dropped.
	it.hub, err = m.onHub(it).Create(ctx, wanted, metav1.CreateOptions{DryRun: m.dryRun(), FieldValidation: metav1.FieldValidationStrict})
	if m.DryRun && apierrors.IsNotFound(err) && m.wouldCreateNamespaceOrCRDOf(it) {
		it.hub, err = wanted, nil
	}
	if err != nil {
		return err
	}
	m.report.count(it.ref.GroupKind.Kind, true)
	// Whoever applies the object goes on owning its fields, and can still remove one. A creation cannot say so.
	owners := slices.DeleteFunc(it.source.GetManagedFields(), func(entry metav1.ManagedFieldsEntry) bool { return entry.Subresource == "status" })
	if m.DryRun || !slices.ContainsFunc(owners, func(entry metav1.ManagedFieldsEntry) bool {
		return entry.Operation == metav1.ManagedFieldsOperationApply
	}) {
		return nil
	}
	_, err = patchMetadata(ctx, m.onHub(it), it.ref.Name, map[string]any{"managedFields": owners}, nil)
	return err
}

// wouldCreateNamespaceOrCRDOf says whether the object's namespace or CRD is missing only because this is a dry run.
func (m *migration) wouldCreateNamespaceOrCRDOf(it *item) bool {
	return slices.ContainsFunc(m.items, func(home *item) bool {
		return home.stage < it.stage && home.hub != nil && home.hub.GetResourceVersion() == "" &&
			(home.is("Namespace") && home.ref.Name == it.ref.Namespace || home.is(crdKind) && home.ref.Name == it.resource.GroupResource().String())
	})
}

// hold takes on a template that someone has already applied to the hub, unless the hub has placed it.
func (m *migration) hold(ctx context.Context, it *item, have *unstructured.Unstructured, hash string) error {
	if b, _, err := bindingclient.Find(ctx, m.hub, it.ref); err != nil {
		return err
	} else if b != nil {
		m.fail(it, "the hub has already placed an object of this name by itself, so Karmada's copies are left alone; delete the hub's")
		return nil
	}
	labels, annotations := policy.ClaimOn(it.source).Keys()
	annotations[render.MigratedAnnotation], annotations[render.MigratingAnnotation] = hash, "true"
	var err error
	it.hub, err = patchMetadata(ctx, m.onHub(it), it.ref.Name, map[string]any{
		"resourceVersion": have.GetResourceVersion(), "labels": labels, "annotations": annotations,
	}, m.dryRun())
	return err
}

// refusal reports the hub's objection to one object. Any other error it returns, since the rest would fare no better.
func (m *migration) refusal(it *item, err error) error {
	var answer apierrors.APIStatus
	switch {
	case err == nil || !errors.As(err, &answer) || apierrors.IsUnauthorized(err):
		return err
	case apierrors.IsNotFound(err) && apierrors.IsUnexpectedServerError(err):
		m.fail(it, "the hub does not serve "+it.source.GetAPIVersion()+" "+it.source.GetKind())
	case it.is("Secret"): // a refusal may quote the data
		m.fail(it, fmt.Sprintf("the hub refuses it with status %d %s", answer.Status().Code, answer.Status().Reason))
	default:
		m.fail(it, "the hub refuses it: "+err.Error())
	}
	return nil
}

func (m *migration) fail(it *item, why string) {
	it.failed = true
	m.report.problem(it.String(), why)
}

// awaitDefinitions waits until the hub serves the kinds whose CRDs it has been given.
func (m *migration) awaitDefinitions(ctx context.Context) error {
	return m.each(ctx, func(it *item) bool { return !m.DryRun && it.stage == stageDefinitions && it.hub != nil }, func(ctx context.Context, it *item) error {
		err := wait.PollUntilContextTimeout(ctx, pollEvery, 30*time.Second, true, func(ctx context.Context) (bool, error) {
			object, err := m.onHub(it).Get(ctx, it.ref.Name, metav1.GetOptions{})
			if err != nil {
				return false, err
			}
			crd, err := typed[apiextensionsv1.CustomResourceDefinition](object)
			return err == nil && slices.ContainsFunc(crd.Status.Conditions, func(c apiextensionsv1.CustomResourceDefinitionCondition) bool {
				return c.Type == apiextensionsv1.Established && c.Status == apiextensionsv1.ConditionTrue
			}), err
		})
		if wait.Interrupted(err) && ctx.Err() == nil {
			m.fail(it, "the hub has not established it; see its conditions")
			return nil
		}
		return err
	})
}

func patchMetadata(ctx context.Context, objects dynamic.ResourceInterface, name string, metadata map[string]any, dryRun []string) (*unstructured.Unstructured, error) {
	patch, err := json.Marshal(map[string]any{"metadata": metadata})
	if err != nil {
		return nil, err
	}
	return objects.Patch(ctx, name, types.MergePatchType, patch, metav1.PatchOptions{FieldManager: fieldManager, DryRun: dryRun})
}
