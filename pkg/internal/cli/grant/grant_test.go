package grant

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	clusterv1alpha1 "github.com/tideway-io/tideway/apis/cluster/v1alpha1"
	policyv1alpha1 "github.com/tideway-io/tideway/apis/policy/v1alpha1"
	"github.com/tideway-io/tideway/pkg/internal/setup/install"
)

func forGroup(name, role string) Request {
	return Request{Namespace: "shop", Groups: []string{name}, Role: role}
}

func revoking(group string) Request {
	return Request{Namespace: "shop", Groups: []string{group}, Role: "view", Revoke: true}
}

func withClusters(r Request) Request {
	r.ReadClusters = true
	return r
}

// hubAfter is a hub with the namespace shop, on which some requests were carried out.
func hubAfter(t *testing.T, requests ...Request) stored {
	s := stored{
		namespace:    &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: "shop", UID: "one"}},
		roleBindings: map[string]*rbacv1.RoleBinding{}, clusterRoleBindings: map[string]*rbacv1.ClusterRoleBinding{},
	}
	for _, r := range requests {
		steps, err := plan(r, s)
		if err != nil {
			t.Fatal(err)
		}
		for _, next := range steps {
			switch object := next.object.(type) {
			case *policyv1alpha1.PropagationPolicy:
				s.policy = object
			case *rbacv1.RoleBinding:
				s.roleBindings[object.RoleRef.Name] = object
			case *rbacv1.ClusterRoleBinding:
				s.clusterRoleBindings[object.RoleRef.Name] = object
			}
		}
	}
	return s
}

func describe(steps []step) (lines []string) {
	for _, s := range steps {
		var subjects []rbacv1.Subject
		switch object := s.object.(type) {
		case *rbacv1.RoleBinding:
			subjects = object.Subjects
		case *rbacv1.ClusterRoleBinding:
			subjects = object.Subjects
		}
		line := string(s.action) + " " + s.object.GetName()
		for _, subject := range subjects {
			line += " " + subject.Name
		}
		lines = append(lines, line)
	}
	return lines
}

func TestPlan(t *testing.T) {
	viewers, editors := forGroup("a", "view"), forGroup("b", "edit")
	changed := func(s stored, change func(*stored)) stored {
		change(&s)
		return s
	}
	for name, c := range map[string]struct {
		hub     stored
		request Request
		want    []string
	}{
		"the first grant": {hubAfter(t), viewers, []string{"created tideway-grant", "created tideway-grant-view a", "created tideway:proxy-reader:shop a"}},
		"the same again":  {hubAfter(t, viewers), viewers, []string{"unchanged tideway-grant", "unchanged tideway-grant-view a", "unchanged tideway:proxy-reader:shop a"}},
		"another subject is added": {hubAfter(t, viewers), forGroup("b", "view"),
			[]string{"unchanged tideway-grant", "configured tideway-grant-view a b", "configured tideway:proxy-reader:shop a b"}},
		"another role, and Clusters, are for the new subject alone": {hubAfter(t, viewers), withClusters(editors),
			[]string{"unchanged tideway-grant", "created tideway-grant-edit b", "created tideway:proxy-user:shop b", "created tideway:cluster-viewer:shop b"}},
		"a subject that the team has added gets no proxy": {
			changed(hubAfter(t, viewers), func(s *stored) {
				s.roleBindings["view"].Subjects = withSubjects(s.roleBindings["view"].Subjects, editors.subjects())
			}),
			viewers, []string{"unchanged tideway-grant", "unchanged tideway-grant-view a b", "unchanged tideway:proxy-reader:shop a"}},
		"an edited policy is put right": {changed(hubAfter(t, viewers), func(s *stored) { s.policy.Spec.Priority = nil }), viewers,
			[]string{"configured tideway-grant", "unchanged tideway-grant-view a", "unchanged tideway:proxy-reader:shop a"}},
		"revoking leaves the others": {hubAfter(t, viewers, withClusters(editors)), revoking("b"), []string{
			"deleted tideway:proxy-user:shop", "unchanged tideway:proxy-reader:shop a", "deleted tideway:cluster-viewer:shop", "unchanged tideway-grant-view a", "deleted tideway-grant-edit", "unchanged tideway-grant"}},
		"revoking brings back a policy that the copies need": {changed(hubAfter(t, viewers, forGroup("b", "view")), func(s *stored) { s.policy = nil }), revoking("b"),
			[]string{"configured tideway:proxy-reader:shop a", "configured tideway-grant-view a", "created tideway-grant"}},
		"revoking the last leaves nothing": {hubAfter(t, viewers), revoking("a"), []string{"deleted tideway:proxy-reader:shop", "deleted tideway-grant-view", "deleted tideway-grant"}},
		"revoking needs no namespace": {changed(hubAfter(t, viewers), func(s *stored) { s.namespace, s.policy, s.roleBindings = nil, nil, nil }), revoking("a"),
			[]string{"deleted tideway:proxy-reader:shop"}},
		"revoking what was never granted": {hubAfter(t), revoking("a"), nil},
	} {
		steps, err := plan(c.request, c.hub)
		if diff := cmp.Diff(c.want, describe(steps)); err != nil || diff != "" {
			t.Errorf("%s: %v (-want +got):\n%s", name, err, diff)
		}
	}
}

func TestPlanRefuses(t *testing.T) {
	cluster := func(spec clusterv1alpha1.ClusterSpec, applied string) func(*stored) {
		return func(s *stored) {
			about := metav1.ObjectMeta{Name: "east", Annotations: map[string]string{corev1.LastAppliedConfigAnnotation: applied}}
			s.clusters = []clusterv1alpha1.Cluster{{Spec: clusterv1alpha1.ClusterSpec{ProxyURL: "http://proxy:3128"}}, {ObjectMeta: about, Spec: spec}}
		}
	}
	for want, change := range map[string]func(*stored){
		"there is no namespace shop":          func(s *stored) { s.namespace = nil },
		"is being deleted":                    func(s *stored) { s.namespace.DeletionTimestamp = &metav1.Time{} },
		"does not propagate namespace shop":   func(s *stored) { s.namespace.Labels = map[string]string{policyv1alpha1.SkipNamespaceLabel: "true"} },
		"belongs to an earlier namespace":     func(s *stored) { s.namespace.UID = "two" },
		"binds the ClusterRole admin":         func(s *stored) { s.roleBindings["view"].RoleRef.Name = "admin" },
		"binds the ClusterRole cluster-admin": func(s *stored) { s.clusterRoleBindings[install.ProxyReaderRole].RoleRef.Name = "cluster-admin" },
		"spec.proxyHeader of Cluster east":    cluster(clusterv1alpha1.ClusterSpec{ProxyHeader: map[string]string{"Key": "hunter2"}}, ""),
		"spec.proxyURL of Cluster east":       cluster(clusterv1alpha1.ClusterSpec{ProxyURL: "http://me:hunter2@proxy"}, ""),
		"configuration of Cluster east":       cluster(clusterv1alpha1.ClusterSpec{}, `{"spec": {"proxyURL": "http://me:hunter2@proxy"}}`),
	} {
		hub := hubAfter(t, forGroup("a", "view"))
		change(&hub)
		if _, err := plan(withClusters(forGroup("a", "view")), hub); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("got %v, want %q", err, want)
		}
	}
	for _, namespace := range []string{"default", "kube-system", "karmada-cluster", "karmada-es-east", "tideway-system"} {
		if err := checkNamespace(namespace, &corev1.Namespace{}); err == nil {
			t.Errorf("namespace %s is accepted", namespace)
		}
	}
}

func TestCheck(t *testing.T) {
	user := func(name string) Request { return Request{Namespace: "shop", Role: "view", Users: []string{name}} }
	account := func(name string) Request {
		return Request{Namespace: "shop", Role: "view", ServiceAccounts: []string{name}}
	}
	for _, c := range []struct {
		request Request
		want    string
	}{
		{forGroup("oidc:shop", "admin"), ""},
		{forGroup("system:serviceaccounts:shop", "view"), ""},
		{account("shop:pipeline"), ""},
		{revoking("system:authenticated"), ""},
		{Request{Namespace: "shop", Role: "view"}, "name who it is for"},
		{Request{Namespace: "Shop/"}, "no namespace can be called"},
		{forGroup("a", "cluster-admin"), "use view, edit or admin"},
		{forGroup("", "view"), "is empty"},
		{user("ann "), "has a space"},
		{account("pipeline"), "NAMESPACE:NAME"},
		{account("shop:a:b"), "NAMESPACE:NAME"},
		{user("system:serviceaccount:shop:pipeline"), "name it with --serviceaccount"},
		{user("system:anonymous"), "Kubernetes' own names"},
		{forGroup("system:unauthenticated", "view"), "Kubernetes' own names"},
		{forGroup("system:authenticated", "view"), "Kubernetes' own names"},
		{forGroup("system:serviceaccounts", "view"), "Kubernetes' own names"},
		{forGroup("system:serviceaccounts:kube-system", "view"), "has for itself"},
		{account("karmada-cluster:karmada-east"), "has for itself"},
		{account("default:default"), "has for itself"},
	} {
		if err := c.request.Check(); (err == nil) != (c.want == "") || err != nil && !strings.Contains(err.Error(), c.want) {
			t.Errorf("%+v: got %v, want %q", c.request, err, c.want)
		}
	}
}

func TestALowerGrantSaysWhatIsKept(t *testing.T) {
	var out strings.Builder
	Result{request: forGroup("a", "view"), before: hubAfter(t, forGroup("a", "edit"))}.Print(&out)
	if !strings.Contains(out.String(), "It keeps edit from an earlier grant") {
		t.Errorf("it printed:\n%s", &out)
	}
}
