package fanout

import (
	"encoding/json"
	"fmt"
	"net/http"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// NameACluster is the advice for a request that only one member can answer.
const NameACluster = "name a cluster, as in /apis/cluster.karmada.io/v1alpha1/clusters/NAME/proxy"

// OnlyHolder returns the one cluster that is known to have an object. With none, the error is a 404 only if the report has no
// member that might have it.
func OnlyHolder(resource schema.GroupResource, name string, holders []string, report *Report) (string, error) {
	switch len(holders) {
	case 1:
		return holders[0], nil
	case 0:
		if err := report.Unknown(resource.String() + ` "` + name + `" is in no member that could be asked`); err != nil {
			return "", err
		}
		return "", apierrors.NewNotFound(resource, name)
	}
	return "", Error(http.StatusConflict, "%s %q is in several members (%s): %s", resource, name, strings.Join(holders, ", "), NameACluster)
}

// CheckName returns an error unless the JSON is an object with that name.
func CheckName(object []byte, name string) error {
	var found metav1.PartialObjectMetadata
	if err := json.Unmarshal(object, &found); err != nil {
		return err
	}
	if found.Name != name {
		return fmt.Errorf("the object is named %q", found.Name)
	}
	return nil
}
