package docs_test

import (
	"fmt"
	"strings"
	"time"
)

// These are the picture's dimensions, in pixels.
const (
	width, left, top = 860, 130, 44
	rowHeight        = 134
	perSecond        = 17.5
	markHeight       = 5
)

// picture is an SVG with a row for each algorithm. Allowed requests are
// stacked above a row's line, and refused ones below it.
type picture struct{ strings.Builder }

func newPicture(rows int) *picture {
	p, bottom := new(picture), top+rows*rowHeight
	p.add(`<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 %d %d" font-family="sans-serif" font-size="13" fill="#1f2937">`, width, bottom+30)
	p.add(`<style>.allowed{fill:#2563eb} .delayed{fill:#fff;stroke:#2563eb} .refused{fill:#dc2626} line{stroke:#d1d5db}</style>`)
	p.add(`<rect width="100%%" height="100%%" fill="#fff"/>`)
	for i, entry := range [][2]string{{"allowed", "Allowed, above the line"}, {"delayed", "Allowed after a delay"}, {"refused", "Rate limited, below the line"}} {
		p.mark(entry[0], float64(left+i*220), 18)
		p.add(`<text x="%d" y="24">%s</text>`, left+i*220+10, entry[1])
	}
	for at := time.Duration(0); at <= timeline; at += window {
		p.add(`<line x1="%.1f" x2="%.1[1]f" y1="%d" y2="%d" stroke-dasharray="3"/>`, xOf(at), top, bottom)
		p.add(`<text x="%.1f" y="%d" text-anchor="middle">%.0f s</text>`, xOf(at), bottom+18, at.Seconds())
	}
	return p
}

func (p *picture) row(n int, name string, outcomes []outcome) {
	line := top + n*rowHeight + 54
	p.add(`<text x="12" y="%d" font-family="monospace">%s</text>`, line+4, name)
	p.add(`<line x1="%d" x2="%.1f" y1="%d" y2="%[3]d"/>`, left, xOf(timeline), line)
	above, below := map[time.Duration]int{}, map[time.Duration]int{}
	for _, o := range outcomes {
		at, kind := o.sent+o.delay, "allowed"
		if !o.allowed {
			p.mark("refused", xOf(at), line+2+below[at]*markHeight)
			below[at]++
			continue
		}
		if o.delay > 0 {
			kind = "delayed"
		}
		above[at]++
		p.mark(kind, xOf(at), line-1-above[at]*markHeight)
	}
}

func (p *picture) finish() string {
	p.add(`</svg>`)
	return p.String()
}

func (p *picture) mark(kind string, x float64, y int) {
	p.add(`<rect class="%s" x="%.1f" y="%d" width="7" height="%d"/>`, kind, x-3.5, y, markHeight-1)
}

func (p *picture) add(format string, values ...any) {
	fmt.Fprintf(p, format+"\n", values...)
}

func xOf(at time.Duration) float64 { return left + at.Seconds()*perSecond }
