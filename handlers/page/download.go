package page

import (
	"net/http"

	"github.com/quotaline/quotaline/handlers/download"
	"github.com/quotaline/quotaline/internal/model"
	"github.com/quotaline/quotaline/web/ui"
)

// Download answers with a file. A CSV gets a byte-order mark, without which Excel
// does not read it as UTF-8.
func (v *Visit) Download(file download.File) {
	if file.ContentType == download.CSV {
		file.Body = append([]byte("\uFEFF"), file.Body...)
	}
	v.gin.Header("Content-Disposition", file.Disposition)
	v.gin.Data(http.StatusOK, file.ContentType, file.Body)
}

// SendCSV answers with the chart of a key or account as a CSV file.
func (v *Visit) SendCSV(name model.KeyName) error {
	activity, err := v.Activity(name)
	if err != nil {
		return err
	}
	file, err := download.Usage(&activity, ui.RangeOf(v.URL).ID)
	if err == nil {
		v.Download(file)
	}
	return err
}
