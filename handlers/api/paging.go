package api

import "github.com/quotaline/quotaline/internal/model"

// Paging selects a page of a list.
type Paging struct {
	Search string `query:"search" maxLength:"256" doc:"Words that must each occur in a name, ignoring case. Never send a secret here."`
	Sort   string `query:"sort" enum:"name,newest,plan,cost" doc:"The sort order of accounts or keys; keys support only name and newest"`
	Offset int    `query:"offset" minimum:"0" maximum:"1000000000"`
	Limit  int    `query:"limit" minimum:"1" maximum:"1000" default:"100"`
}

func (p *Paging) page() model.ListParams {
	return model.ListParams{Search: p.Search, Sort: p.Sort, Offset: p.Offset, Limit: p.Limit}
}

type accountFilterInput struct {
	Paging
	Account string `query:"account" maxLength:"64" doc:"Return only the items of the account with exactly this name"`
}

func (in *accountFilterInput) page() model.ListParams {
	page := in.Paging.page()
	page.Account = in.Account
	return page
}
