package simulator

import (
	"bufio"
	"context"
	"io"
	"net"
	"net/http"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/client-go/kubernetes"
)

const established = "HTTP/1.1 200 OK\r\n\r\n"

// ServeEgress answers the CONNECT requests of a cluster's API server until ctx ends. It never dials: the metrics APIs,
// a node's kubelet and a running pod's address get an answer made here, and any other is refused.
func ServeEgress(ctx context.Context, listener net.Listener, client kubernetes.Interface, metrics *Metrics) {
	context.AfterFunc(ctx, func() { _ = listener.Close() })
	app := &application{client: client, prepared: map[endpoint]int64{}}
	// An API server that is given no authority for its kubelets takes any certificate from them.
	kubelets := servePortless(ctx, kubelet{client, app}.handler(), metrics.certificate)
	for {
		conn, err := listener.Accept()
		if err != nil {
			return
		}
		go func() {
			// The API server reports a broken tunnel to whoever asked for it.
			_ = conn.SetDeadline(time.Now().Add(time.Minute))
			reader := bufio.NewReader(conn)
			connect, err := http.ReadRequest(reader)
			switch {
			case err != nil:
				_ = conn.Close()
			case connect.URL.Hostname() == metricsHost:
				metrics.take(conn)
			case connect.URL.Port() == kubeletPort && isNode(ctx, client, connect.URL.Hostname()):
				kubelets.take(conn)
			default:
				_ = answerAsPod(ctx, connect, reader, conn, app)
				_ = conn.Close()
			}
		}()
	}
}

func answerAsPod(ctx context.Context, connect *http.Request, reader *bufio.Reader, conn io.Writer, app *application) error {
	// The target is in the request line. The API server's Host header is always 127.0.0.1.
	pod := podAt(ctx, app.client, connect.URL.Hostname())
	if connect.Method != http.MethodConnect || pod == nil {
		_, err := io.WriteString(conn, "HTTP/1.1 502 Nothing is simulated at this address\r\nContent-Length: 0\r\n\r\n")
		return err
	}
	if _, err := io.WriteString(conn, established); err != nil {
		return err
	}
	return app.serve(ctx, pod, connect.URL.Port(), reader, conn)
}

func podAt(ctx context.Context, client kubernetes.Interface, ip string) *corev1.Pod {
	pods, err := client.CoreV1().Pods("").List(ctx, metav1.ListOptions{
		FieldSelector: fields.Set{"status.podIP": ip, "status.phase": string(corev1.PodRunning)}.String(),
	})
	if err != nil {
		return nil
	}
	for i, pod := range pods.Items {
		if !pod.Spec.HostNetwork { // its address is the node's
			return &pods.Items[i]
		}
	}
	return nil
}

// isNode says whether a node with a heartbeat has an address.
func isNode(ctx context.Context, client kubernetes.Interface, ip string) bool {
	nodes, err := client.CoreV1().Nodes().List(ctx, metav1.ListOptions{LabelSelector: beating})
	return err == nil && slices.ContainsFunc(nodes.Items, func(node corev1.Node) bool {
		return slices.Contains(node.Status.Addresses, corev1.NodeAddress{Type: corev1.NodeInternalIP, Address: ip})
	})
}
