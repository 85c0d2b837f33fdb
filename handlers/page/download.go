package page

import (
	"net/http"

	"github.com/quotaline/quotaline/handlers/download"
	"github.com/quotaline/quotaline/internal/model"
	"github.com/quotaline/quotaline/web/ui"
)

// Download responds with a file. A CSV gets a byte-order mark, which Excel needs to read it as UTF-8.
func (req *Visit) Download(file download.File) {
	if file.ContentType == download.CSV {
		file.Body = append([]byte("\uFEFF"), file.Body...)
	}
	req.gin.Header("Content-Disposition", file.Disposition)
	req.gin.Data(http.StatusOK, file.ContentType, file.Body)
}

// DownloadUsageCSV responds with the usage history of a key or account as a CSV file.
func (req *Visit) DownloadUsageCSV(name model.KeyName) error {
	activity, err := req.Activity(name)
	if err != nil {
		return err
	}
	file, err := download.Usage(&activity, ui.SelectedRange(req.URL).ID)
	if err == nil {
		req.Download(file)
	}
	return err
}
