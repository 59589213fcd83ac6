package main

import (
	"context"
	"fmt"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/informers"
	"k8s.io/client-go/kubernetes"
	listers "k8s.io/client-go/listers/apps/v1"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/cache"
	"k8s.io/client-go/util/workqueue"

	"github.com/tideway-io/tideway/pkg/internal/kube/kubeconfig"
	"github.com/tideway-io/tideway/pkg/internal/sandbox/bench/measure"
)

// cluster is one API server, with a cache of its Deployments.
type cluster struct {
	ctx    context.Context
	name   string
	config *rest.Config
	client kubernetes.Interface
	cached listers.DeploymentLister
}

// connect has a member's Deployments turn ready as soon as they change.
func connect(ctx context.Context, name, path string, isMember bool) *cluster {
	config, err := kubeconfig.Load(path, "")
	check(err)
	config.QPS = -1
	c := &cluster{ctx: ctx, name: name, config: config, client: kubernetes.NewForConfigOrDie(config)}
	factory := informers.NewSharedInformerFactory(c.client, 0)
	deployments := factory.Apps().V1().Deployments()
	if c.cached = deployments.Lister(); isMember {
		changed := workqueue.NewTyped[cache.ObjectName]()
		note := func(object any) { changed.Add(cache.MetaObjectToName(object.(metav1.Object))) }
		_, err = deployments.Informer().AddEventHandler(cache.ResourceEventHandlerFuncs{AddFunc: note, UpdateFunc: func(_, now any) { note(now) }})
		check(err)
		for range 4 {
			go func() {
				for {
					key, _ := changed.Get()
					_ = c.declareReady(key.Namespace, key.Name) // a conflict brings another event, and anything else a timeout
					changed.Done(key)
				}
			}()
		}
	}
	factory.Start(ctx.Done())
	factory.WaitForCacheSync(ctx.Done())
	return c
}

func (c *cluster) declareReady(namespace, name string) error {
	seen, err := c.cached.Deployments(namespace).Get(name)
	if err != nil || seen.Status.ObservedGeneration == seen.Generation {
		return err
	}
	next, count := *seen, *seen.Spec.Replicas
	next.Status = appsv1.DeploymentStatus{ObservedGeneration: seen.Generation, AvailableReplicas: count, ReadyReplicas: count, Replicas: count, UpdatedReplicas: count}
	_, err = c.client.AppsV1().Deployments(namespace).UpdateStatus(c.ctx, &next, metav1.UpdateOptions{})
	return err
}

func nameOf(workload int) string { return fmt.Sprint("shop-", workload) }

func (c *cluster) addNamespace(name string) {
	_, err := c.client.CoreV1().Namespaces().Create(c.ctx, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: name}}, metav1.CreateOptions{})
	check(err)
}

func (c *cluster) add(namespace string, workload int, count int32) error {
	_, err := c.client.AppsV1().Deployments(namespace).Create(c.ctx, measure.Deployment(namespace, nameOf(workload), count), metav1.CreateOptions{})
	return err
}

func (c *cluster) resize(namespace string, workload int, count int32) error {
	_, err := c.client.AppsV1().Deployments(namespace).
		Patch(c.ctx, nameOf(workload), types.MergePatchType, measure.ScalePatch(count), metav1.PatchOptions{})
	return err
}

// await waits until a workload has a count, and if asked until that is ready.
func (c *cluster) await(namespace string, workload int, count int32, ready bool) {
	until(c.ctx, fmt.Sprintf("%d replicas of %s in %s", count, nameOf(workload), c.name), time.Millisecond, func() bool {
		d, err := c.cached.Deployments(namespace).Get(nameOf(workload))
		return err == nil && *d.Spec.Replicas == count && (!ready || measure.IsReady(d, count))
	})
}

func until(ctx context.Context, what string, every time.Duration, holds func() bool) {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	check(measure.Until(ctx, what, every, holds))
}

func (c *cluster) writes() (objects, events float64) {
	requests, err := measure.RequestsOf(c.ctx, c.client.CoreV1().RESTClient())
	check(err)
	return requests.Writes, requests.Events
}
