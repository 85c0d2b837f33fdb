package page

import (
	"mime"
	"net/http"
)

const csvType = "text/csv; charset=utf-8"

// File is a download.
type File struct {
	ContentType string `header:"Content-Type"`
	Disposition string `header:"Content-Disposition"`
	Body        []byte
}

func attachment(fileName string) string {
	return mime.FormatMediaType("attachment", map[string]string{"filename": fileName})
}

// Download answers with a file. A CSV gets a byte-order mark, without which Excel
// does not read it as UTF-8.
func (v *Visit) Download(file File) {
	if file.ContentType == csvType {
		file.Body = append([]byte("\uFEFF"), file.Body...)
	}
	v.gin.Header("Content-Disposition", file.Disposition)
	v.gin.Data(http.StatusOK, file.ContentType, file.Body)
}
