package api

import (
	"context"

	"github.com/quotaline/quotaline/internal/model"
	"github.com/quotaline/quotaline/internal/read/report"
)

type createNetworkInput struct {
	Body model.NetworkInput
}

type networkPath struct {
	ID int64 `path:"id"`
}

func (h *Handler) registerNetworks() {
	handle(h, viewers, operation("GET /networks", "list-networks", "List the blocked and exempt networks, newest first; a search for an address finds the networks that contain it"),
		func(ctx context.Context, actor model.Actor, in *Paging) (*reply[report.List[model.Network]], error) {
			return replyWith(h.Report.Networks(ctx, actor, in.page()))
		})

	handle(h, admins, createOperation("POST /networks", "create-network", "Block a network, or exempt it from the rules per address"),
		func(ctx context.Context, actor model.Actor, in *createNetworkInput) (*reply[model.Network], error) {
			return replyWith(h.Control.CreateNetwork(ctx, actor, in.Body))
		})

	handle(h, admins, operation("DELETE /networks/{id}", "delete-network", "Remove a network from the list"),
		func(ctx context.Context, actor model.Actor, in *networkPath) (*struct{}, error) {
			_, err := h.Control.DeleteNetwork(ctx, actor, in.ID)
			return nil, err
		})
}
