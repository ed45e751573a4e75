package webhook

import (
	"context"
	"time"
)

// Enable resumes sending to an endpoint that answered 410, with the messages
// that have waited since. It does nothing to one that is enabled.
func (s *Service) Enable(ctx context.Context, endpoint string) error {
	q, err := s.queue(endpoint)
	if err != nil {
		return err
	}
	defer s.Wake()
	return q.disabled.Delete(ctx, q.Name)
}

// disabledSince is zero for an endpoint that is enabled.
func (q *queue) disabledSince(ctx context.Context) (since time.Time, err error) {
	_, err = q.disabled.Get(ctx, q.Name, &since)
	return since, err
}

// checkEnabled asks the store, unless the endpoint is known to be enabled: only
// the lane disables it, but any node may enable it.
func (l *lane) checkEnabled(ctx context.Context) error {
	if l.enabled {
		return nil
	}
	since, err := l.disabledSince(ctx)
	if err != nil {
		return err
	}
	if l.enabled = since.IsZero(); l.enabled {
		l.service.metrics.disabled.WithLabelValues(l.Name).Set(0)
	} else {
		l.service.metrics.disabled.WithLabelValues(l.Name).Set(1)
	}
	return nil
}

// expired reports whether a message has waited too long for an endpoint that takes none.
func (o *Outbound) expired(m message) bool { return time.Since(m.Queued) > o.lifetime() }
