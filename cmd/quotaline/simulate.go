package main

import (
	"context"
	"errors"
	"fmt"
	"math"
	"os"
	"slices"

	"github.com/quotaline/quotaline/internal/cli/accesslog"
	"github.com/quotaline/quotaline/internal/cli/simulate"
	"github.com/quotaline/quotaline/internal/model"
	"github.com/quotaline/quotaline/internal/write/configfile"
)

type simulation struct {
	Logs      []string            `arg:"" name:"log" default:"-" help:"Common, combined, HAProxy, Envoy, ALB, W3C, JSON or CSV; with a collector's prefix or not; gzipped or not; - for standard input."`
	Config    string              `required:"" placeholder:"FILE" help:"The config file that has the plan."`
	Plan      string              `required:"" placeholder:"NAME" help:"The plan to try."`
	Subject   string              `placeholder:"FIELD" help:"The field, header or column to count by, such as user or X-API-Key. By default the client address."`
	Label     map[string]string   `mapsep:"none" placeholder:"NAME=VALUE" help:"A label for every request, such as model=large. It may be repeated."`
	TimeZone  string              `default:"UTC" help:"The time zone in which quotas reset, and of log times without an offset."`
	DateOrder accesslog.DateOrder `enum:",dmy,mdy" default:"" placeholder:"dmy|mdy" help:"How to read a date such as 01/02/2026."`
	Top       *uint32             `placeholder:"N" help:"How many subjects to list. By default 20, and all with --json."`
	JSON      bool                `help:"Print the report as JSON."`

	TimeField    string `group:"Fields of JSON, W3C or CSV" placeholder:"FIELD" help:"The field that has the time. In JSON, a path such as request.start."`
	AddressField string `group:"Fields of JSON, W3C or CSV" placeholder:"FIELD" help:"The field that has the client address."`
	MethodField  string `group:"Fields of JSON, W3C or CSV" placeholder:"FIELD" help:"The field that has the method."`
	RouteField   string `group:"Fields of JSON, W3C or CSV" placeholder:"FIELD" help:"The field that has the path, URL or request line."`
	CostField    string `group:"Fields of JSON, W3C or CSV" placeholder:"FIELD" help:"The field that has the cost."`

	LabelField map[string]string `group:"Fields of JSON, W3C or CSV" mapsep:"none" placeholder:"NAME=FIELD" help:"The field that has a label, such as model=body.model. It may be repeated."`
}

func (s *simulation) Run(ctx context.Context) error {
	report, err := s.replay(ctx)
	if err != nil {
		return err
	}
	write, subjects := report.WriteText, 20
	if s.JSON {
		write, subjects = report.WriteJSON, math.MaxInt
	}
	if s.Top != nil {
		subjects = int(*s.Top)
	}
	return write(os.Stdout, subjects)
}

func (s *simulation) replay(ctx context.Context) (*simulate.Report, error) {
	if s.Config == "-" && slices.Contains(s.Logs, "-") {
		return nil, errors.New("standard input can hold the config or a log, but not both")
	}
	zone, err := model.LoadZone(s.TimeZone)
	if err != nil {
		return nil, fmt.Errorf("--time-zone: %w", err)
	}
	labels, err := model.Labels(s.Label).Normalize()
	if err != nil {
		return nil, fmt.Errorf("--label: %w", err)
	}
	labelFields, err := model.Labels(s.LabelField).Normalize()
	if err != nil {
		return nil, fmt.Errorf("--label-field: %w", err)
	}
	plan, err := s.plan()
	if err != nil {
		return nil, fmt.Errorf("cannot use %s:\n%w", s.Config, err)
	}
	files, err := simulate.Open(s.Logs, os.Stderr)
	if err != nil {
		return nil, err
	}
	defer files.Close()
	fields := accesslog.FieldNames{Time: s.TimeField, Address: s.AddressField, Method: s.MethodField, Route: s.RouteField, Cost: s.CostField}
	return simulate.Run(ctx, plan, files.Logs, accesslog.Options{
		Subject: s.Subject, Fields: fields, Labels: labels, LabelFields: labelFields, Zone: zone, DateOrder: s.DateOrder,
	})
}

func (s *simulation) plan() (model.Plan, error) {
	text, err := configfile.Read(s.Config)
	if err != nil {
		return model.Plan{}, err
	}
	file, err := configfile.Parse(text)
	if err != nil {
		return model.Plan{}, err
	}
	return simulate.FindPlan(&file.Config, s.Plan)
}
