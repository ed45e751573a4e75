package admin

import (
	"context"
	"net/http"

	"github.com/gameserver/gameserver/internal/server/webhook"
	"github.com/gameserver/gameserver/internal/storage/archive"
	"github.com/gameserver/gameserver/internal/world"
)

func (a *api) webhookRoutes() {
	const outbound = "/v1/webhooks/outbound/{endpoint}"
	route(a, operation{method: http.MethodGet, path: "/v1/webhooks", id: "list-webhooks", summary: "List the webhook endpoints, with counts"}, a.listWebhooks)
	route(a, operation{method: http.MethodGet, path: "/v1/webhooks/deliveries", id: "list-webhook-deliveries", summary: "List the latest results, in and out"}, a.listDeliveries)
	route(a, operation{method: http.MethodGet, path: outbound + "/pending", id: "list-pending-webhooks", summary: "List the messages that wait to be sent"}, a.listPending)
	route(a, operation{method: http.MethodGet, path: outbound + "/failed", id: "list-failed-webhooks", summary: "List the messages that were given up"}, a.listFailed)
	route(a, operation{method: http.MethodPost, path: outbound + "/failed/{id}/resend", id: "resend-webhook", summary: "Resend a failed message"}, a.resend)
	route(a, operation{method: http.MethodPost, path: outbound + "/resend", id: "resend-webhooks", summary: "Resend every failed message"}, a.resendAll)
	route(a, operation{method: http.MethodPost, path: outbound + "/enable", id: "enable-webhook", summary: "Resume sending to an endpoint that answered 410"}, a.enableWebhook)
	worldRoute(a, operation{method: http.MethodDelete, path: "/webhooks/{endpoint}", id: "clear-webhook-id", summary: "Forget an inbound delivery's id, so that a repeat runs"}, a.clearDelivery)
}

func (a *api) listWebhooks(ctx context.Context, _ *none) (webhook.Endpoints, error) {
	return a.options.Webhooks.Endpoints(ctx)
}

type deliveryQuery struct {
	Direction webhook.Direction `query:"direction" enum:"in,out"`
	Endpoint  string            `query:"endpoint"`
	Limit     int               `query:"limit" default:"100" minimum:"1" maximum:"1000"`
}

func (a *api) listDeliveries(ctx context.Context, in *deliveryQuery) (page webhook.DeliveryPage, err error) {
	page.Deliveries, err = a.options.Webhooks.Recent(ctx, in.Direction, in.Endpoint, in.Limit)
	return page, err
}

type queueQuery struct {
	Endpoint string `path:"endpoint"`
	After    string `query:"after" maxLength:"1024" doc:"The next member of the page before"`
	Limit    int    `query:"limit" default:"100" minimum:"1" maximum:"1000"`
}

func (a *api) listPending(ctx context.Context, in *queueQuery) (webhook.DeliveryPage, error) {
	return a.options.Webhooks.Pending(ctx, in.Endpoint, in.After, in.Limit)
}

func (a *api) listFailed(ctx context.Context, in *queueQuery) (webhook.DeliveryPage, error) {
	return a.options.Webhooks.Failures(ctx, in.Endpoint, in.After, in.Limit)
}

type resent struct {
	Resent int `json:"resent" doc:"How many were queued again"`
}

type failureInput struct {
	Endpoint string `path:"endpoint"`
	ID       string `path:"id"`
}

func (a *api) resend(ctx context.Context, in *failureInput) (resent, error) {
	return resent{1}, a.options.Webhooks.Resend(ctx, in.Endpoint, in.ID)
}

type endpointInput struct {
	Endpoint string `path:"endpoint"`
}

func (a *api) resendAll(ctx context.Context, in *endpointInput) (resent, error) {
	n, err := a.options.Webhooks.ResendAll(ctx, in.Endpoint)
	return resent{n}, err
}

func (a *api) enableWebhook(ctx context.Context, in *endpointInput) (none, error) {
	return none{}, a.options.Webhooks.Enable(ctx, in.Endpoint)
}

// clearInput has the id in the query, as a proxy may decode a slash in a path.
type clearInput struct {
	Endpoint string `path:"endpoint"`
	ID       string `query:"id" required:"true" maxLength:"256"`
	Force    bool   `query:"force" doc:"Clear it even though it took effect"`
}

func (a *api) clearDelivery(ctx context.Context, id archive.WorldID, in *clearInput) (none, error) {
	command, err := a.options.Webhooks.Command(id.Kind, in.Endpoint, in.ID)
	if err != nil {
		return none{}, err
	}
	return none{}, a.host.Use(ctx, id, world.Start{By: world.ByWebhook}, func(w *world.World) error { return w.ForgetKey(ctx, command, in.Force) })
}
