package page

import (
	"github.com/quotaline/quotaline/handlers/download"
	"github.com/quotaline/quotaline/internal/read/report"
	"github.com/quotaline/quotaline/web/ui"
)

// SelectRange sets the page's range and zone from its URL. The zero subject stands for all accounts.
func (req *Request) SelectRange(subject report.Subject, fallback report.RangePreset) (err error) {
	req.Range, err = req.site.Report.ParseRange(req, subject, ui.RangeParams(req.URL), fallback)
	return err
}

// Explore loads the data for [ui.Explorer]. Call [Request.SelectRange] first.
func (req *Request) Explore(subject report.Subject) (report.Exploration, error) {
	return req.site.Report.Explore(req, req.Actor, subject, req.Range, ui.ExploreParams(req.URL))
}

// Activity is [report.Report.Activity], with Now in the page's zone if it has one.
func (req *Request) Activity(subject report.Subject) (report.Activity, error) {
	return req.inPageZone(req.site.Report.Activity(req, req.Actor, subject))
}

// Summary is [report.Report.Summary], with Now in the page's zone if it has one.
func (req *Request) Summary(subject report.Subject) (report.Activity, error) {
	return req.inPageZone(req.site.Report.Summary(req, req.Actor, subject))
}

func (req *Request) inPageZone(activity report.Activity, err error) (report.Activity, error) {
	if req.Range.Zone != nil {
		activity.Now = activity.Now.In(req.Range.Zone)
	}
	return activity, err
}

// DownloadUsageCSV responds with the steps of the explorer's chart, under the same range and filters.
func (req *Request) DownloadUsageCSV(subject report.Subject) error {
	if err := req.SelectRange(subject, report.LastHour); err != nil {
		return err
	}
	// A download covers the whole length of its preset, so that daily ones leave no gaps.
	if length := req.Range.Preset.Length(); length > 0 {
		req.Range.Period = req.site.Report.PeriodOfLast(length)
	}
	selection, err := req.site.Report.Select(req, req.Actor, subject, req.Range, ui.ExploreParams(req.URL))
	if err != nil {
		return err
	}
	file, err := download.Usage(&selection, req.Range)
	if err == nil {
		req.Download(file)
	}
	return err
}

// Accounts loads the requested page of the accounts, with their usage in the page's range.
func (req *Request) Accounts() (ui.UsageList, error) {
	params := ui.UsageListParams(req.Layout, req.ListParams())
	rows, err := req.site.Report.AccountRows(req, req.Actor, params)
	return ui.NewUsageList(req.URL, params, rows), err
}

// Keys is like [Request.Accounts] for the keys of an account, or of everyone.
func (req *Request) Keys(owner report.Subject) (ui.UsageList, error) {
	params := ui.UsageListParams(req.Layout, req.ListParams())
	rows, err := req.site.Report.KeyRows(req, owner, params)
	return ui.NewUsageList(req.URL, params, rows), err
}
