//go:build linux

package deploy

import (
	"encoding/base64"
	"encoding/json"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/gameserver/gameserver/internal/testkit"
)

type values = map[string]any

// defaultConfig ends with its kinds.
func defaultConfig(t *testing.T) string {
	return documents[struct{ Config string }](t, testkit.ReadFile(t, "chart/values.yaml"))[0].Config
}

func clusterConfig(t *testing.T, store string) string {
	return "store: {" + store + `: "${STORE_URL}"}` + "\n" + `cluster: {advertise: "${ADVERTISE}"}` + "\n" + defaultConfig(t)
}

func secretsWithStore(url string) map[string]string {
	all := secrets()
	all["STORE_URL"] = url
	return all
}

// valuesFile adds the values that have no default.
func valuesFile(t *testing.T, v values) string {
	all := values{"image": values{"repository": "example.com/game", "tag": "1.0"}, "secrets": secretsWithStore("unused")}
	maps.Copy(all, v)
	text, err := json.Marshal(all)
	testkit.OK(t, err)
	return write(t, "values.json", string(text))
}

func tryRender(t *testing.T, v values) (string, error) {
	return try(tool(t, nil, "helm", "template", "race", "chart", "--namespace", "games", "--values", valuesFile(t, v)))
}

// A manifest has the fields, of any kind, that these tests read.
type manifest struct {
	Kind     string
	Metadata struct{ Name string }
	Data     map[string]string
	Spec     struct {
		Replicas *int
		Strategy struct{ Type string }
		Template struct{ Spec podSpec }
		Groups   []ruleGroup
	}
}

type podSpec struct {
	Grace   int `yaml:"terminationGracePeriodSeconds"`
	Volumes []struct {
		Name      string
		ConfigMap *struct{ Name string } `yaml:"configMap"`
		Claim     *struct {
			Name string `yaml:"claimName"`
		} `yaml:"persistentVolumeClaim"`
	}
	Containers []struct {
		Args  []string
		Ports []struct {
			Name string
			Port int `yaml:"containerPort"`
		}
		Env []struct {
			Name, Value string
			ValueFrom   map[string]map[string]string `yaml:"valueFrom"`
		}
		EnvFrom []map[string]struct{ Name string } `yaml:"envFrom"`
		Mounts  []struct {
			Name    string
			Path    string `yaml:"mountPath"`
			SubPath string `yaml:"subPath"`
		} `yaml:"volumeMounts"`
		Startup   probe `yaml:"startupProbe"`
		Readiness probe `yaml:"readinessProbe"`
		Liveness  probe `yaml:"livenessProbe"`
	}
}

type probe struct {
	Get struct{ Path, Port, Scheme string } `yaml:"httpGet"`
}

type release []manifest

func render(t *testing.T, v values) release {
	t.Helper()
	text, err := tryRender(t, v)
	testkit.OK(t, err)
	return documents[manifest](t, text)
}

func (r release) find(t *testing.T, kind, name string) manifest {
	t.Helper()
	i := slices.IndexFunc(r, func(m manifest) bool { return m.Kind == kind && m.Metadata.Name == name })
	if i < 0 {
		t.Fatalf("the release has no %s named %s", kind, name)
	}
	return r[i]
}

// workload is what runs the pods.
func (r release) workload(t *testing.T) manifest {
	t.Helper()
	if slices.ContainsFunc(r, func(m manifest) bool { return m.Kind == "StatefulSet" }) {
		return r.find(t, "StatefulSet", "race")
	}
	return r.find(t, "Deployment", "race")
}

// container follows the pod's references, as a kubelet would.
func (r release) container(t *testing.T) container {
	t.Helper()
	pod := r.workload(t).Spec.Template.Spec
	spec := pod.Containers[0]
	c := container{args: spec.Args, env: map[string]string{}, files: map[string]string{}}
	for name, encoded := range r.find(t, "Secret", spec.EnvFrom[0]["secretRef"].Name).Data {
		value, err := base64.StdEncoding.DecodeString(encoded)
		testkit.OK(t, err)
		c.env[name] = string(value)
	}
	for _, variable := range spec.Env {
		value := variable.Value
		if variable.ValueFrom["fieldRef"]["fieldPath"] == "status.podIP" {
			value = "127.0.0.1"
		}
		for name, earlier := range c.env {
			value = strings.ReplaceAll(value, "$("+name+")", earlier)
		}
		c.env[variable.Name] = value
	}
	for _, volume := range pod.Volumes {
		for _, mount := range spec.Mounts {
			if mount.Name == volume.Name && volume.ConfigMap != nil {
				c.files[mount.Path] = r.find(t, "ConfigMap", volume.ConfigMap.Name).Data[mount.SubPath]
			} else if mount.Name == volume.Name && volume.Claim != nil {
				r.find(t, "PersistentVolumeClaim", volume.Claim.Name)
				c.volumes = append(c.volumes, mount.Path)
			}
		}
	}
	ports := map[string]int{}
	for _, port := range spec.Ports {
		ports[port.Name] = port.Port
	}
	for _, p := range []probe{spec.Startup, spec.Readiness, spec.Liveness} {
		if ports[p.Get.Port] != 7400 || p.Get.Scheme != "HTTP" {
			t.Fatalf("the probe %+v does not ask the players' listener", p)
		}
		c.probes = append(c.probes, p.Get.Path)
	}
	return c
}

func TestTheChartsLoneNodeSavesToItsVolumeWhenStopped(t *testing.T) {
	t.Parallel()
	checkLoneNode(t, render(t, nil).container(t))
}

func TestTheChartsNodesFindEachOtherAndHandOverWorlds(t *testing.T) {
	t.Parallel()
	for _, kind := range stores() {
		t.Run(kind.key, func(t *testing.T) {
			url, _ := kind.start(t)
			c := render(t, values{"config": clusterConfig(t, kind.key), "secrets": secretsWithStore(url)}).container(t)
			checkCluster(t, c, c)
		})
	}
}

func TestTheChartFollowsTheConfig(t *testing.T) {
	t.Parallel()
	// Helm's YAML would take these keys for booleans, and round the number.
	const fragile = "  maze: {plugins: [{name: maze, config: {y: 1, on: no, seed: 123456789012345678}}]} # ${UNSET}\n"
	type shape struct {
		replicas, grace int
		runner, scheme  string
		claim, budget   bool
	}
	for name, c := range map[string]struct {
		config string
		want   shape
	}{
		"a volume":         {defaultConfig(t) + fragile, shape{1, 40, "Deployment/Recreate", "HTTP", true, false}},
		"one node, TLS":    {"store: {redis: '${STORE_URL}'}\ntls: {cert: c, key: k}\n" + defaultConfig(t), shape{1, 40, "StatefulSet/", "HTTPS", false, false}},
		"a slower cluster": {"shutdown_timeout: 1m30s\n" + clusterConfig(t, "postgres"), shape{3, 105, "Deployment/RollingUpdate", "HTTP", false, true}},
	} {
		r := render(t, values{"config": c.config})
		has := func(kind string) bool { return slices.ContainsFunc(r, func(m manifest) bool { return m.Kind == kind }) }
		spec := r.workload(t).Spec
		pod := spec.Template.Spec
		got := shape{*spec.Replicas, pod.Grace, r.workload(t).Kind + "/" + spec.Strategy.Type, pod.Containers[0].Liveness.Get.Scheme, has("PersistentVolumeClaim"), has("PodDisruptionBudget")}
		if got != c.want {
			t.Errorf("%s: got %+v, want %+v", name, got, c.want)
		}
		if mounted := r.find(t, "ConfigMap", "race").Data["gameserver.yaml"]; mounted != c.config {
			t.Errorf("%s: the config became\n%s", name, mounted)
		}
	}
}

func TestTheChartRefusesWhatCouldNotWork(t *testing.T) {
	t.Parallel()
	with := func(lines string) values { return values{"config": lines + "\n" + defaultConfig(t)} }
	on := values{"enabled": true}
	for want, v := range map[string]values{
		"set image.repository":          {"image": values{"tag": "1"}},
		"replicaCount":                  {"replicaCount": 2},
		"/service/type":                 {"service": values{"type": "Public"}},
		"config is not YAML":            {"config": "kinds: ["},
		"needs auth.jwt_secret":         {"config": "kinds: {}"},
		"needs a cluster":               {"replicas": 2},
		"one replica needs":             {"autoscaling": on},
		"a cluster needs store":         with("cluster: {}"),
		"its own address":               with("cluster: {}\nstore: {redis: x}"),
		"take store.dir out":            with("store: {dir: /tmp/saves}"),
		"set drain.graceSeconds":        with("shutdown_timeout: 1d"),
		"uses ${SITE}":                  with("web: ${SITE}"),
		"either existingSecret":         {"existingSecret": "mine"},
		"existingSecret or secrets":     {"secrets": values{}},
		"${OTHER} among":                {"monitoring": values{"enabled": true, "tokenKey": "OTHER"}},
		"networkPolicy.adminFrom":       {"monitoring": on, "networkPolicy": on},
		"the config's trusted_proxies,": {"ingress": values{"enabled": true, "host": "example.com"}},
	} {
		if _, err := tryRender(t, v); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%v gave %v, which lacks %q", v, err, want)
		}
	}
}

func TestEachReleasesAlertsWatchOnlyItsOwnPods(t *testing.T) {
	t.Parallel()
	text, err := tryRender(t, values{"monitoring": values{"enabled": true}})
	testkit.OK(t, err)
	if !strings.Contains(text, `targetLabel: job, replacement: "games/race"`) {
		t.Error("the PodMonitor does not name the job games/race")
	}
	rules := release(documents[manifest](t, text)).find(t, "PrometheusRule", "race").Spec.Groups[0].Rules
	if len(rules) != len(alertRules(t)) {
		t.Errorf("the release has %d of the %d rules", len(rules), len(alertRules(t)))
	}
	for _, r := range rules {
		for _, found := range selector.FindAllString(r.Expr, -1) {
			if !strings.Contains(found, `{job="games/race"`) {
				t.Errorf("%s reads %s", r.Alert, found)
			}
		}
	}
}
