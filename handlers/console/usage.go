package console

import "github.com/quotaline/quotaline/handlers/page"

// exportUsage downloads the usage of the key or account in the path, or else everyone's.
func (c console) exportUsage(req *page.Request) error {
	subject, err := c.Report.Everyone(req.Actor)
	if req.Param("account") != "" {
		subject, err = c.Report.Subject(req, req.Actor, subjectName(req))
	}
	if err != nil {
		return err
	}
	return req.DownloadUsageCSV(subject)
}
