package apiserver

import (
	"reflect"
	"testing"

	"math/rand"

	"github.com/google/go-cmp/cmp"
	"k8s.io/apimachinery/pkg/api/apitesting/fuzzer"
	"k8s.io/apimachinery/pkg/api/equality"
	metafuzzer "k8s.io/apimachinery/pkg/apis/meta/fuzzer"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/serializer"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

func TestConversionAgreesWithApimachinerys(t *testing.T) {
	random := fuzzer.FuzzerFor(metafuzzer.Funcs, rand.NewSource(1), serializer.NewCodecFactory(Scheme())).MaxDepth(12)
	for _, k := range tidewayAPI().catalog.kinds {
		if k.goType == nil {
			continue
		}
		compared := 0
		for range 30 {
			newObject := func() client.Object { return reflect.New(k.goType).Interface().(client.Object) }
			object := newObject()
			random.Fill(object)
			want, err := runtime.DefaultUnstructuredConverter.ToUnstructured(object)
			wantObject, gotObject := newObject(), newObject()
			if err != nil || runtime.DefaultUnstructuredConverter.FromUnstructured(want, wantObject) != nil {
				continue // random bytes are no JSON
			}
			compared++
			if got, err := encode(object); err != nil || !reflect.DeepEqual(want, got) {
				t.Fatalf("encoding a %s (error: %v): %s", k.Kind, err, cmp.Diff(want, got))
			}
			if err := decode(want, gotObject); err != nil || !equality.Semantic.DeepEqual(wantObject, gotObject) {
				t.Fatalf("decoding a %s (error: %v): %s", k.Kind, err, cmp.Diff(wantObject, gotObject))
			}
		}
		if compared == 0 {
			t.Errorf("no %s could be compared", k.Kind)
		}
	}
}
