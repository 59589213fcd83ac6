package reach

import (
	"context"
	"errors"
	"net/http"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	clusterv1alpha1 "github.com/tideway-io/tideway/apis/cluster/v1alpha1"
	policyv1alpha1 "github.com/tideway-io/tideway/apis/policy/v1alpha1"
)

// allowing is a hub whose namespaces allow the clusters of a selector.
type allowing struct {
	client.Client
	selector string
}

func (a allowing) Get(_ context.Context, key client.ObjectKey, namespace client.Object, _ ...client.GetOption) error {
	namespace.SetName(key.Name)
	namespace.SetAnnotations(map[string]string{policyv1alpha1.AllowedClustersAnnotation: a.selector})
	return nil
}

func TestMembersThatAreClosedToATeamAreLeftOut(t *testing.T) {
	members := http.NewServeMux()
	members.Handle(clusterAPI+"/clusters/refusing/", failing(apierrors.NewForbidden(corev1.Resource("namespaces"), "shop", errors.New("no"))))
	members.Handle(clusterAPI+"/clusters/dead/", failing(apierrors.NewServiceUnavailable("dead")))
	members.Handle(clusterAPI+"/clusters/open/", podNamed("any"))
	hub := hubAt(serve(t, members), rights{})
	for name, c := range map[string]struct{ selector, asked, want, note string }{
		"one that is not allowed and refuses":    {"name=open", "open refusing", "open", "Namespace shop does not allow, since you have no rights there: refusing."},
		"an allowed member's refusal is shown":   {"name", "open refusing", "open refusing", ""},
		"rights and failures count anywhere":     {"name=refusing", "dead open refusing", "dead open refusing", ""},
		"the last refusal is shown":              {"name=open", "refusing", "refusing", ""},
		"an invalid selector says nothing of it": {"!!", "open refusing", "open refusing", ""},
	} {
		var warnings strings.Builder
		g := Group{Deadline: time.Hour, Warnings: &warnings}
		var clusters []clusterv1alpha1.Cluster
		for _, member := range strings.Fields(c.asked) {
			clusters = append(clusters, clusterv1alpha1.Cluster{ObjectMeta: metav1.ObjectMeta{Name: member, Labels: map[string]string{"name": member}}})
			g.Sites = append(g.Sites, hub.proxySite(member))
		}
		hub.Client = allowing{selector: c.selector}
		var kept []string
		for _, site := range hub.WithoutClosedMembers(t.Context(), g, clusters, "shop").Sites {
			kept = append(kept, site.Name)
		}
		if got, note := strings.Join(kept, " "), warnings.String(); got != c.want || (note == "") != (c.note == "") || !strings.Contains(note, c.note) {
			t.Errorf("%s: got %q and the note %q, want %q and %q", name, got, note, c.want, c.note)
		}
	}
}
