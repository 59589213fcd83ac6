package listing

import (
	"io"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/cli-runtime/pkg/genericclioptions"
	"k8s.io/cli-runtime/pkg/printers"
	"k8s.io/kubectl/pkg/cmd/get"

	"github.com/tideway-io/tideway/pkg/internal/model/scheme"
)

// ReadClustersDirectly returns a hub whose Clusters can be read while no hub process runs. Use it with PrintClustersAsWritten.
func ReadClustersDirectly(hub genericclioptions.RESTClientGetter) genericclioptions.RESTClientGetter {
	return directGetter{hub}
}

type directGetter struct {
	genericclioptions.RESTClientGetter
}

func (g directGetter) ToRESTMapper() (meta.RESTMapper, error) {
	mapper, err := g.RESTClientGetter.ToRESTMapper()
	return directMapper{mapper}, err
}

type directMapper struct{ meta.RESTMapper }

func (m directMapper) RESTMapping(kind schema.GroupKind, versions ...string) (*meta.RESTMapping, error) {
	if kind == scheme.DirectCluster.GroupKind() {
		versions = append([]string{scheme.DirectCluster.Version}, versions...) // the first that is served wins
	}
	return m.RESTMapper.RESTMapping(kind, versions...)
}

// PrintClustersAsWritten has completed options print a Cluster with the apiVersion of users' manifests.
func PrintClustersAsWritten(options *get.GetOptions) {
	toPrinter := options.ToPrinter
	options.ToPrinter = func(mapping *meta.RESTMapping, outputObjects *bool, withNamespace, withKind bool) (printers.ResourcePrinterFunc, error) {
		printer, err := toPrinter(mapping, outputObjects, withNamespace, withKind)
		return func(object runtime.Object, out io.Writer) error {
			if err := setPublicVersion(object); err != nil {
				return err
			}
			return printer(object, out)
		}, err
	}
}

func setPublicVersion(object runtime.Object) error {
	if event, is := object.(*metav1.WatchEvent); is {
		return setPublicVersion(event.Object.Object)
	}
	if meta.IsListType(object) {
		return meta.EachListItem(object, setPublicVersion)
	}
	if kind := object.GetObjectKind(); kind.GroupVersionKind() == scheme.DirectCluster {
		kind.SetGroupVersionKind(scheme.PublicCluster)
	}
	return nil
}
