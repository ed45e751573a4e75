package admin

import (
	"context"
	"net/http"

	"github.com/gameserver/gameserver/internal/host"
	"github.com/gameserver/gameserver/internal/server/webhook"
	"github.com/gameserver/gameserver/internal/storage/archive"
	"github.com/gameserver/gameserver/internal/world"
)

// webhooksAPI serves the webhooks' endpoints and queues.
type webhooksAPI struct {
	host     *host.Host
	webhooks *webhook.Service
}

func webhookRoutes(a *api) {
	wh := webhooksAPI{a.host, a.options.Webhooks}
	const outbound = "/v1/webhooks/outbound/{endpoint}"
	route(a, operation{method: http.MethodGet, path: "/v1/webhooks", id: "list-webhooks", summary: "List the webhook endpoints, with counts"}, wh.listWebhooks)
	route(a, operation{method: http.MethodGet, path: "/v1/webhooks/deliveries", id: "list-webhook-deliveries", summary: "List the latest results, in and out"}, wh.listDeliveries)
	route(a, operation{method: http.MethodGet, path: outbound + "/pending", id: "list-pending-webhooks", summary: "List the messages that wait to be sent"}, wh.listPending)
	route(a, operation{method: http.MethodGet, path: outbound + "/failed", id: "list-failed-webhooks", summary: "List the messages that were given up"}, wh.listFailed)
	route(a, operation{method: http.MethodPost, path: outbound + "/failed/{id}/resend", id: "resend-webhook", summary: "Resend a failed message"}, wh.resend)
	route(a, operation{method: http.MethodPost, path: outbound + "/resend", id: "resend-webhooks", summary: "Resend every failed message"}, wh.resendAll)
	route(a, operation{method: http.MethodPost, path: outbound + "/enable", id: "enable-webhook", summary: "Resume sending to an endpoint that answered 410"}, wh.enableWebhook)
	worldRoute(a, operation{method: http.MethodDelete, path: "/webhooks/{endpoint}", id: "clear-webhook-id", summary: "Forget an inbound delivery's id, so that a repeat runs"}, wh.clearDelivery)
}

func (wh webhooksAPI) listWebhooks(ctx context.Context, _ *none) (webhook.Endpoints, error) {
	return wh.webhooks.Endpoints(ctx)
}

type deliveryQuery struct {
	Direction webhook.Direction `query:"direction" enum:"in,out"`
	Endpoint  string            `query:"endpoint"`
	Limit     int               `query:"limit" default:"100" minimum:"1" maximum:"1000"`
}

func (wh webhooksAPI) listDeliveries(ctx context.Context, in *deliveryQuery) (page webhook.DeliveryPage, err error) {
	page.Deliveries, err = wh.webhooks.Recent(ctx, in.Direction, in.Endpoint, in.Limit)
	return page, err
}

type queueQuery struct {
	Endpoint string `path:"endpoint"`
	After    string `query:"after" maxLength:"1024" doc:"The next member of the page before"`
	Limit    int    `query:"limit" default:"100" minimum:"1" maximum:"1000"`
}

func (wh webhooksAPI) listPending(ctx context.Context, in *queueQuery) (webhook.DeliveryPage, error) {
	return wh.webhooks.Pending(ctx, in.Endpoint, in.After, in.Limit)
}

func (wh webhooksAPI) listFailed(ctx context.Context, in *queueQuery) (webhook.DeliveryPage, error) {
	return wh.webhooks.Failures(ctx, in.Endpoint, in.After, in.Limit)
}

type resent struct {
	Resent int `json:"resent" doc:"How many were queued again"`
}

type failureInput struct {
	Endpoint string `path:"endpoint"`
	ID       string `path:"id"`
}

func (wh webhooksAPI) resend(ctx context.Context, in *failureInput) (resent, error) {
	return resent{1}, wh.webhooks.Resend(ctx, in.Endpoint, in.ID)
}

type endpointInput struct {
	Endpoint string `path:"endpoint"`
}

func (wh webhooksAPI) resendAll(ctx context.Context, in *endpointInput) (resent, error) {
	n, err := wh.webhooks.ResendAll(ctx, in.Endpoint)
	return resent{n}, err
}

func (wh webhooksAPI) enableWebhook(ctx context.Context, in *endpointInput) (none, error) {
	return none{}, wh.webhooks.Enable(ctx, in.Endpoint)
}

// clearInput has the id in the query, as a proxy may decode a slash in a path.
type clearInput struct {
	Endpoint string `path:"endpoint"`
	ID       string `query:"id" required:"true" maxLength:"256"`
	Force    bool   `query:"force" doc:"Clear it even though it took effect"`
}

func (wh webhooksAPI) clearDelivery(ctx context.Context, id archive.WorldID, in *clearInput) (none, error) {
	command, err := wh.webhooks.Command(id.Kind, in.Endpoint, in.ID)
	if err != nil {
		return none{}, err
	}
	return none{}, wh.host.Use(ctx, id, world.Start{By: world.ByWebhook}, func(w *world.World) error { return w.ForgetKey(ctx, command, in.Force) })
}
