package apiserver

import (
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/labels"
)

// selector picks the objects of a list or a watch. A part that is empty picks all.
type selector struct {
	namespace string
	labels    labels.Selector
	fields    fields.Selector
}

func newSelector(k *kind, namespace string, options metav1.ListOptions) (selector, error) {
	s := selector{namespace: namespace}
	var err error
	if options.LabelSelector != "" {
		s.labels, err = labels.Parse(options.LabelSelector)
		if err != nil {
			return s, apierrors.NewBadRequest(err.Error())
		}
	}
	if options.FieldSelector == "" {
		return s, nil
	}
	s.fields, err = fields.ParseSelector(options.FieldSelector)
	if err != nil {
		return s, apierrors.NewBadRequest(err.Error())
	}
	for _, term := range s.fields.Requirements() {
		if term.Field != "metadata.name" && term.Field != "metadata.namespace" && !slices.Contains(k.selectable, term.Field) {
			return s, apierrors.NewBadRequest("field label not supported: " + term.Field)
		}
	}
	return s, nil
}

// matches is false for nil.
func (s selector) matches(o *Object) bool {
	return o != nil &&
		(s.namespace == "" || s.namespace == o.Namespace) &&
		(s.labels == nil || s.labels.Matches(storedLabels(asMap(o.metadata()["labels"])))) &&
		(s.fields == nil || s.fields.Matches(storedFields{o}))
}

// storedLabels implements labels.Labels.
type storedLabels map[string]any

func (l storedLabels) Has(key string) bool { return l[key] != nil }

func (l storedLabels) Get(key string) string { return asString(l[key]) }

func (l storedLabels) Lookup(key string) (string, bool) { return l.Get(key), l.Has(key) }

// storedFields implements fields.Fields.
type storedFields struct{ object *Object }

func (storedFields) Has(string) bool { return true }

func (f storedFields) Get(path string) string { return f.object.Text(strings.Split(path, ".")...) }
