package webhook

import "github.com/prometheus/client_golang/prometheus"

type metrics struct {
	results  *prometheus.CounterVec
	seconds  *prometheus.HistogramVec
	disabled *prometheus.GaugeVec
}

// newMetrics has no label "endpoint", which a Kubernetes scrape takes for its own.
func newMetrics(options Options) *metrics {
	m := &metrics{
		results: prometheus.NewCounterVec(prometheus.CounterOpts{
			Name: "gameserver_webhooks_total", Help: "Inbound requests and outbound attempts, by how they ended.",
		}, []string{"direction", "webhook", "result"}),
		seconds: prometheus.NewHistogramVec(prometheus.HistogramOpts{
			Name: "gameserver_webhook_seconds", Help: "Time that one inbound request or outbound attempt took.",
			Buckets: prometheus.ExponentialBuckets(1e-3, 2, 16),
		}, []string{"direction", "webhook"}),
		disabled: prometheus.NewGaugeVec(prometheus.GaugeOpts{
			Name: "gameserver_webhook_disabled", Help: "1, on the node that sends, while an outbound endpoint is disabled.",
		}, []string{"webhook"}),
	}
	// An alert on a rate misses the first failure unless the series starts at zero.
	start := func(direction Direction, endpoint string) {
		for _, result := range direction.results() {
			m.results.WithLabelValues(string(direction), endpoint, string(result))
		}
	}
	for _, endpoint := range options.Inbound {
		start(In, endpoint.Name)
	}
	for _, endpoint := range options.Outbound {
		start(Out, endpoint.Name)
		m.disabled.WithLabelValues(endpoint.Name)
	}
	options.Metrics.MustRegister(m.results, m.seconds, m.disabled)
	return m
}

func (s *Service) record(d Delivery) {
	s.metrics.results.WithLabelValues(string(d.Direction), d.Endpoint, string(d.Result)).Inc()
	s.metrics.seconds.WithLabelValues(string(d.Direction), d.Endpoint).Observe(d.Seconds)
	s.log.Debug("webhook", "direction", d.Direction, "webhook", d.Endpoint, "id", d.ID, "result", d.Result, "error", d.Error)
	s.addToJournal(d)
}
