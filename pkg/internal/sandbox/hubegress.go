package sandbox

import (
	"bufio"
	"context"
	"io"
	"net"
	"net/http"
	"time"
)

// serveHubEgress answers the CONNECT requests of the hub's API server until ctx ends. It dials loopback, where a tideway
// process serves the aggregated APIs, and refuses any other address: a hub's pods and Services are only templates.
func serveHubEgress(ctx context.Context, listener net.Listener) {
	context.AfterFunc(ctx, func() { _ = listener.Close() })
	for {
		conn, err := listener.Accept()
		if err != nil {
			return
		}
		go connectToLoopback(conn)
	}
}

// connectToLoopback ignores failures to read and write, which the API server reports to whoever asked.
func connectToLoopback(conn net.Conn) {
	defer func() { _ = conn.Close() }()
	refuse := func(why string) { _, _ = io.WriteString(conn, "HTTP/1.1 502 "+why+"\r\nContent-Length: 0\r\n\r\n") }
	_ = conn.SetReadDeadline(time.Now().Add(time.Minute))
	fromServer := bufio.NewReader(conn)
	connect, err := http.ReadRequest(fromServer)
	if err != nil {
		return
	}
	_ = conn.SetReadDeadline(time.Time{})
	if host := connect.URL.Hostname(); host != "localhost" && !net.ParseIP(host).IsLoopback() {
		refuse("A sandbox's hub reaches only loopback")
		return
	}
	process, err := net.Dial("tcp", connect.URL.Host)
	if err != nil {
		refuse("Nothing listens there")
		return
	}
	defer func() { _ = process.Close() }()
	_, _ = io.WriteString(conn, "HTTP/1.1 200 OK\r\n\r\n")
	go func() {
		_, _ = io.Copy(process, fromServer)
		_ = process.Close()
	}()
	_, _ = io.Copy(conn, process)
}
