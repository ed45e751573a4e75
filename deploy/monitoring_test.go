//go:build linux

package deploy

import (
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"net/url"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/gameserver/gameserver/internal/testkit"
	"github.com/gameserver/gameserver/internal/testkit/redistest"
	"github.com/gameserver/gameserver/internal/testkit/servertest"
)

const alertsFile = "chart/monitoring/alerts.yaml"

var (
	selector = regexp.MustCompile(`\w+\{[^}]*\}`)
	// metricName finds those that lack a selector too.
	metricName = regexp.MustCompile(`\b(?:gameserver|process|go)_\w+\{?`)
	grouping   = regexp.MustCompile(`\b(?:by|on) \(([^)]*)\)`)
	template   = regexp.MustCompile(`\{\{ ?(?:\$labels\.)?(\w+) ?\}\}`)
)

type ruleGroup struct{ Rules []rule }

type rule struct {
	Alert, Expr string
	Annotations map[string]string
}

func alertRules(t *testing.T) []rule {
	return documents[struct{ Groups []ruleGroup }](t, testkit.ReadFile(t, alertsFile))[0].Groups[0].Rules
}

func TestEveryAlertFiresWhenItShouldAndIsExplained(t *testing.T) {
	t.Parallel()
	const cases = "testdata/alerts_test.yaml"
	output(t, tool(t, nil, "promtool", "check", "rules", "--lint-fatal", alertsFile))
	output(t, tool(t, nil, "promtool", "test", "rules", cases))
	for _, r := range alertRules(t) {
		if !strings.Contains(testkit.ReadFile(t, cases), "alertname: "+r.Alert+"\n") {
			t.Errorf("%s has no case in %s", r.Alert, cases)
		}
		if !strings.Contains(testkit.ReadFile(t, "../docs/deploying.md"), "`"+strings.TrimPrefix(r.Alert, "Gameserver")+"`") {
			t.Errorf("deploying.md lacks %s", r.Alert)
		}
	}
}

// A prometheus is a real one, by its URL.
type prometheus string

// startPrometheus takes Compose's config, with s in place of the nodes that it would look up.
func startPrometheus(t *testing.T, s *servertest.Server) prometheus {
	const file, lookUp = "compose/prometheus.yaml", "dns_sd_configs: [{names: [nodes], type: A, port: 7401}]"
	output(t, tool(t, nil, "promtool", "check", "config", "--syntax-only", file))
	if !strings.Contains(testkit.ReadFile(t, file), lookUp) {
		t.Fatalf("%s no longer has %s", file, lookUp)
	}
	rules, err := filepath.Abs(alertsFile)
	testkit.OK(t, err)
	config := strings.NewReplacer(
		lookUp, "static_configs: [{targets: ['"+strings.TrimPrefix(s.AdminURL, "http://")+"']}]",
		"/run/secrets/metrics_token", write(t, "token", metricsToken), "alerts.yaml", rules, "15s", "1s",
	).Replace(testkit.ReadFile(t, file))
	address := servertest.FreeAddress(t)
	background(t, tool(t, nil, "prometheus", "--config.file", write(t, "prometheus.yaml", config),
		"--storage.tsdb.path", t.TempDir(), "--web.listen-address", address))
	return prometheus("http://" + address)
}

// query gives the labels of each series.
func (p prometheus) query(t *testing.T, expr string) (series []map[string]string, problem string) {
	response, err := servertest.Send(t.Context(), "GET", string(p)+"/api/v1/query?query="+url.QueryEscape(expr), nil)
	if err != nil {
		return nil, err.Error()
	}
	var answer struct {
		Data struct {
			Result []struct{ Metric map[string]string }
		}
	}
	if response.Status != http.StatusOK || json.Unmarshal([]byte(response.Body), &answer) != nil {
		return nil, response.Body
	}
	for _, result := range answer.Data.Result {
		series = append(series, result.Metric)
	}
	return series, ""
}

// expect fails the test unless expr gives series that have these labels.
func (p prometheus) expect(t *testing.T, owner, expr string, labels []string) {
	t.Helper()
	series, problem := p.query(t, expr)
	if len(series) == 0 {
		t.Errorf("%s: %s gives nothing %s", owner, expr, problem)
		return
	}
	for _, label := range labels {
		if series[0][label] == "" {
			t.Errorf("%s: %s has no label %s", owner, expr, label)
		}
	}
}

// expectSelectors checks each metric of expr, with the labels that expr groups by.
func (p prometheus) expectSelectors(t *testing.T, owner, expr string, labels []string) {
	t.Helper()
	for _, found := range metricName.FindAllString(expr, -1) {
		if !strings.HasSuffix(found, "{") {
			t.Errorf("%s reads %s of every game", owner, found)
		}
	}
	for _, found := range selector.FindAllString(expr, -1) {
		// A matcher such as != passes a series that lacks its label.
		matched := captures(regexp.MustCompile(`(\w+)(?:=|!=|=~|!~)"`), found)
		p.expect(t, owner, found, slices.Concat(labels, matched, captures(grouping, expr)))
	}
}

func captures(pattern *regexp.Regexp, text string) (names []string) {
	for _, match := range pattern.FindAllStringSubmatch(text, -1) {
		names = append(names, strings.Split(match[1], ", ")...)
	}
	return names
}

type dashboard struct {
	Templating struct {
		List []struct{ Name, Type, Query string }
	}
	Panels []struct {
		Title   string
		Targets []struct{ Expr, LegendFormat string }
	}
}

func TestEveryMetricAndLabelThatIsWatchedExists(t *testing.T) {
	t.Parallel()
	receiver := httptest.NewServer(http.NotFoundHandler())
	t.Cleanup(receiver.Close)
	const secret = "whsec_MfKQ9r8GKYqrTwjUPD8ILPZIo2LaLaSw"
	s := servertest.Start(t, servertest.Options{Program: programs.Game(t), Env: environment(secrets()), Config: testkit.ReadFile(t, "compose/gameserver.yaml") + slowSaver + `
webhooks:
  inbound: [{name: shop, secrets: [` + secret + `], kind: town, world: main, command: bank.record}]
  outbound: [{name: stats, url: "` + receiver.URL + `", secrets: [` + secret + `], events: [bank.baton]}]`})
	note(t, s.Join("town", "main", "ann"))
	s.Request("POST", "/v1/webhooks/shop", "{}")
	p := startPrometheus(t, s)
	testkit.Eventually(t, "Prometheus has two samples", func() bool {
		series, _ := p.query(t, "rate(gameserver_step_seconds_sum[5m])")
		return len(series) > 0
	})

	for _, r := range alertRules(t) {
		p.expectSelectors(t, r.Alert, r.Expr, captures(template, r.Annotations["summary"]+r.Annotations["description"]))
		if firing, problem := p.query(t, r.Expr); len(firing) > 0 || problem != "" {
			t.Errorf("%s gives %v for a healthy server %s", r.Alert, firing, problem)
		}
	}

	var d dashboard
	testkit.OK(t, json.Unmarshal([]byte(testkit.ReadFile(t, "chart/monitoring/dashboard.json")), &d))
	fill := strings.NewReplacer("$job", "gameserver", "$instance", ".*", "$kind", ".*", "$__rate_interval", "5m").Replace
	for _, variable := range d.Templating.List {
		if variable.Type == "query" {
			parts := regexp.MustCompile(`^label_values\((.+), (\w+)\)$`).FindStringSubmatch(variable.Query)
			p.expect(t, variable.Name, fill(parts[1]), parts[2:])
		}
	}
	for _, panel := range d.Panels {
		for _, target := range panel.Targets {
			p.expectSelectors(t, panel.Title, fill(target.Expr), nil)
			p.expect(t, panel.Title, fill(target.Expr), captures(template, target.LegendFormat))
		}
	}
}

func TestMetricsCountWhatPlayersMeet(t *testing.T) {
	t.Parallel()
	redis := redistest.Start(t)
	s := servertest.Start(t, servertest.Options{
		Program: programs.Game(t), Env: environment(secrets()),
		Config: "store: {redis: '" + redis.URL() + "', durable_timeout: 100ms}\nlimits: {connections: 50}\n" +
			strings.Replace(testkit.ReadFile(t, "compose/gameserver.yaml"), "devices: true", "devices: true, sign_ups_per_hour: 1", 1) +
			"  solo: {max_worlds: 1}\n",
	})
	expect := func(lines ...string) {
		t.Helper()
		for _, line := range lines {
			testkit.Eventually(t, "the metrics have "+line, func() bool { return hasMetric(t, s, "gameserver_"+line) })
		}
	}
	for _, device := range []string{"the-device-that-ann-has", "the-device-that-bob-has", ""} {
		s.Request("POST", "/v1/auth/device", map[string]string{"device": device})
	}
	s.Request("POST", "/v1/auth/provider/made-up", map[string]string{"token": "x"})
	s.Join("solo", "first", "ann")
	forger := s.Client("eve")
	forger.Token += "x"
	_ = forger.World("solo", "first").Join(servertest.Context(t), nil)           // the metrics say how it ended
	_ = s.Client("bob").World("solo", "second").Join(servertest.Context(t), nil) // the same
	_ = s.Client("bob").World("made-up", "a").Join(servertest.Context(t), nil)   // the same
	expect(
		`sign_ins_total{provider="device",result="ok"} 1`, `sign_ins_total{provider="device",result="limited"} 1`,
		`sign_ins_total{provider="device",result="refused"} 1`, `sign_ins_total{provider="(unknown)",result="refused"} 1`,
		`requests_total{result="refused",route="POST /v1/auth/provider/{name}"} 1`,
		`joins_total{kind="solo",result="ok"} 1`, `joins_total{kind="solo",result="refused"} 1`, `joins_total{kind="solo",result="failed"} 1`,
		`joins_total{kind="(unknown)",result="refused"} 1`, "ready 1", "store_up 1", "nodes 1", "connections_limit 50",
	)

	redis.Do("CONFIG", "SET", "appendonly", "no")
	expect("ready 0", "store_up 0")
	if result := servertest.Run(t, programs.Game(t), "ready", "--url", s.URL); result.Code != 1 || !strings.Contains(result.Stderr, "the store is failing") {
		t.Errorf("gameserver ready gave %+v", result)
	}
}
