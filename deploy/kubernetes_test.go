//go:build linux

package deploy

import (
	"bytes"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/gameserver/gameserver/internal/testkit"
	"github.com/gameserver/gameserver/internal/testkit/servertest"
)

// An apiServer is a real one on loopback, with no controllers and no machines.
type apiServer struct {
	t                      *testing.T
	url, token, kubeconfig string
	client                 *http.Client
}

func startAPIServer(t *testing.T) *apiServer {
	dir, address := t.TempDir(), servertest.FreeAddress(t)
	etcd, etcdPeer := "http://"+servertest.FreeAddress(t), "http://"+servertest.FreeAddress(t)
	background(t, tool(t, nil, "etcd", "--data-dir", filepath.Join(dir, "etcd"), "--listen-client-urls", etcd, "--advertise-client-urls", etcd,
		"--listen-peer-urls", etcdPeer, "--initial-advertise-peer-urls", etcdPeer, "--initial-cluster", "default="+etcdPeer))

	cert, key, roots := filepath.Join(dir, "cert.pem"), filepath.Join(dir, "key.pem"), x509.NewCertPool()
	roots.AddCert(testkit.WriteCertificate(t, cert, key, "localhost"))
	a := &apiServer{t: t, url: "https://" + address, token: rand.Text()}
	a.client = &http.Client{Timeout: testkit.Patience, Transport: &http.Transport{TLSClientConfig: &tls.Config{RootCAs: roots, ServerName: "localhost"}}}
	a.kubeconfig = write(t, "kubeconfig", fmt.Sprintf(`
clusters: [{name: test, cluster: {server: %q, certificate-authority: %q, tls-server-name: localhost}}]
users: [{name: test, user: {token: %q}}]
contexts: [{name: test, context: {cluster: test, user: test}}]
current-context: test`, a.url, cert, a.token))

	host, port, err := net.SplitHostPort(address)
	testkit.OK(t, err)
	background(t, tool(t, nil, "kube-apiserver", "--etcd-servers", etcd, "--bind-address", host, "--advertise-address", host, "--secure-port", port,
		"--tls-cert-file", cert, "--tls-private-key-file", key, "--token-auth-file", write(t, "tokens", a.token+",test,test,system:masters"),
		"--service-account-issuer", a.url, "--service-account-key-file", cert, "--service-account-signing-key-file", key,
		"--service-cluster-ip-range", "10.0.0.0/24", "--endpoint-reconciler-type", "none", "--disable-admission-plugins", "ServiceAccount",
		"--enable-priority-and-fairness=false", "--watch-cache=false"))
	a.await("/readyz")
	return a
}

// send gives status 0 if there is no answer.
func (a *apiServer) send(method, path string, body any) (status int, answer string) {
	content, err := json.Marshal(body)
	testkit.OK(a.t, err)
	request, err := http.NewRequestWithContext(a.t.Context(), method, a.url+path, bytes.NewReader(content))
	testkit.OK(a.t, err)
	request.Header.Set("Authorization", "Bearer "+a.token)
	response, err := a.client.Do(request)
	if err != nil {
		return 0, err.Error()
	}
	defer response.Body.Close()
	content, err = io.ReadAll(response.Body)
	testkit.OK(a.t, err)
	return response.StatusCode, string(content)
}

func (a *apiServer) await(path string) {
	a.t.Helper()
	testkit.Eventually(a.t, path+" answers", func() bool {
		status, _ := a.send("GET", path, nil)
		return status == http.StatusOK
	})
}

func (a *apiServer) do(method, path string, body any) string {
	a.t.Helper()
	status, answer := a.send(method, path, body)
	if status/100 != 2 {
		a.t.Fatalf("%s %s: %d %s", method, path, status, answer)
	}
	return answer
}

// addOperatorKind stands in for a definition of the Prometheus Operator's, and takes any fields.
func (a *apiServer) addOperatorKind(kind string) {
	const group = "monitoring.coreos.com"
	plural := strings.ToLower(kind) + "s"
	schema := values{"openAPIV3Schema": values{"type": "object", "x-kubernetes-preserve-unknown-fields": true}}
	a.do("POST", "/apis/apiextensions.k8s.io/v1/customresourcedefinitions", values{
		"metadata": values{"name": plural + "." + group},
		"spec": values{
			"group": group, "scope": "Namespaced", "names": values{"kind": kind, "plural": plural},
			"versions": []values{{"name": "v1", "served": true, "storage": true, "schema": schema}},
		},
	})
	a.await("/apis/" + group + "/v1/" + plural)
}

func (a *apiServer) helm(args ...string) (string, error) {
	return try(tool(a.t, nil, "helm", append(args, "--kubeconfig", a.kubeconfig, "--namespace", "games")...))
}

func (a *apiServer) tryInstall(v values) error {
	_, err := a.helm("upgrade", "--install", "race", "chart", "--values", valuesFile(a.t, v))
	return err
}

func (a *apiServer) installAsTheDocsSay() error {
	page := testkit.ReadFile(a.t, "../docs/deploying.md")
	config := write(a.t, "gameserver.yaml", regexp.MustCompile("(?s)```yaml\n(.*?)```").FindStringSubmatch(page)[1])
	command := regexp.MustCompile("(?s)\nhelm (.*?)```").FindStringSubmatch(page)[1]
	_, err := a.helm(strings.Fields(strings.NewReplacer("\\\n", "", "deploy/chart", "chart", "gameserver.yaml", config).Replace(command))...)
	return err
}

// admitPod does what a controller would with the workload's template.
func (a *apiServer) admitPod() (status int, answer string) {
	status, workload := a.send("GET", "/apis/apps/v1/namespaces/games/statefulsets/race", nil)
	if status == http.StatusNotFound {
		workload = a.do("GET", "/apis/apps/v1/namespaces/games/deployments/race", nil)
	}
	pod := documents[struct{ Spec struct{ Template values } }](a.t, workload)[0].Spec.Template
	pod["metadata"].(values)["name"] = "race-1"
	return a.send("POST", "/api/v1/namespaces/games/pods?dryRun=All", pod)
}

func everyOption(t *testing.T) values {
	one := values{"example.com/team": "racing"}
	return values{
		"config":         "trusted_proxies: [10.0.0.0/8]\n" + clusterConfig(t, "postgres"),
		"image":          values{"repository": "example.com/game", "digest": "sha256:" + strings.Repeat("a", 64), "pullSecrets": []string{"registry"}},
		"existingSecret": "mine", "secrets": values{},
		"autoscaling":   values{"enabled": true},
		"drain":         values{"maxUnavailable": "10%", "graceSeconds": 60},
		"service":       values{"type": "LoadBalancer", "port": 443, "annotations": one},
		"ingress":       values{"enabled": true, "host": "play.example.com", "className": "edge", "tlsSecret": "play", "annotations": one},
		"networkPolicy": values{"enabled": true, "adminFrom": []values{{"namespaceSelector": values{"matchLabels": one}}}},
		"monitoring":    values{"enabled": true, "dashboard": true, "labels": one},
		"env":           []values{{"name": "GOGC", "value": "200"}},
		"ports":         []values{{"name": "extra", "containerPort": 7402, "protocol": "UDP"}},
		"volumes":       []values{{"name": "tls", "secret": values{"secretName": "play"}}},
		"volumeMounts":  []values{{"name": "tls", "mountPath": "/tls"}},
		"podLabels":     one, "podAnnotations": one, "nodeSelector": one, "serviceAccountName": "race",
		"tolerations": []values{{"key": "games", "operator": "Exists"}},
	}
}

func TestAnAPIServerTakesTheChartThroughItsLife(t *testing.T) {
	t.Parallel()
	a := startAPIServer(t)
	a.do("POST", "/api/v1/namespaces", values{"metadata": values{"name": "games", "labels": values{"pod-security.kubernetes.io/enforce": "restricted"}}})
	a.addOperatorKind("PodMonitor")
	a.addOperatorKind("PrometheusRule")

	for _, v := range []values{nil, {"config": "store: {postgres: '${STORE_URL}'}\n" + defaultConfig(t)}, {"config": clusterConfig(t, "redis")}, everyOption(t)} {
		testkit.OK(t, a.tryInstall(v))
		if status, answer := a.admitPod(); status != http.StatusCreated {
			t.Errorf("with %v the pod is refused: %s", v, answer)
		}
	}
	a.do("GET", "/apis/policy/v1/namespaces/games/poddisruptionbudgets/race", nil)

	testkit.OK(t, a.installAsTheDocsSay())

	// The server does refuse what is wrong.
	testkit.OK(t, a.tryInstall(values{"securityContext": values{"allowPrivilegeEscalation": true}}))
	if status, answer := a.admitPod(); status != http.StatusForbidden {
		t.Errorf("a pod that may gain privileges gave %d %s", status, answer)
	}
	if err := a.tryInstall(values{"securityContext": values{"readOnlyRoot": true}}); err == nil || !strings.Contains(err.Error(), "readOnlyRoot") {
		t.Errorf("a misspelt field gave %v", err)
	}

	_, err := a.helm("uninstall", "race")
	testkit.OK(t, err)
	if claim := a.do("GET", "/api/v1/namespaces/games/persistentvolumeclaims/race", nil); strings.Contains(claim, "deletionTimestamp") {
		t.Error("the volume with the saves is being deleted")
	}
}
