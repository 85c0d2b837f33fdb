package main

import (
	"bytes"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"
)

const searchPath = "/console/search"

// pages returns the addresses of the pages, with the ranges, sorts and searches that are hardest on them.
func pages() (paths []string) {
	add := func(path string, queries ...string) {
		paths = append(paths, path)
		for _, query := range queries {
			paths = append(paths, path+"?"+query)
		}
	}
	explorer := []string{
		"range=1h", "range=7d", "range=30d", "range=90d", "range=last-period", "metric=refused",
		"metric=unit:tokens", "range=30d&metric=unit:tokens&label=model:model-1",
	}
	list := []string{
		"sort=newest", "sort=plan", "sort=cost", "sort=quota", "sort=requests", "sort=429-rate", "sort=last-used", "sort=requests&range=30d", "range=1h", "range=7d", "range=90d",
		"show=near-quota", "show=low-balance", "show=rate-limited", "show=unused", "show=unused&sort=plan", "show=rate-limited&sort=requests&search=1",
		"search=19999", "search=nothing", "search=large&range=90d", "page=400", "sort=plan&order=desc&page=400",
	}
	const large = "/console/accounts/large"
	add("/console", explorer...)
	add("/console/accounts", list...)
	add("/console/keys", append(list, "page=2000")...)
	add(large, explorer...)
	add(large+"/keys/key-0", "range=90d")
	add("/console/billing", "period=previous", "page=400")
	add("/console/networks", "search=10.1.2.3", "search=nothing")
	add("/console/audit", "search=nothing")
	add("/console/mail", "search=owner@large.example", "search=nothing", "page=400")
	add(searchPath, "query=19999", "query=owner@large.example", "query=key-1", "query=nothing")
	add(large+"/keys", "sort=requests&range=90d")
	add("/portal", "range=24h", "range=last-period", "range=90d")
	add("/portal/usage", "range=last-period", "range=90d")
	return append(paths,
		large+"/limits", large+"/billing", large+"/activity", large+"/settings", large+"/edit", large+"/usage.csv?range=30d",
		"/console/plans", "/console/plans/basic", "/console/plans/basic/edit", "/console/try?subject=large/key-0",
		"/console/requests", "/console/events", "/console/tokens", "/console/operators", "/console/settings",
		"/portal/keys", "/portal/keys/key-0", "/portal/plan", "/portal/billing")
}

// usageReads returns the API's history of a key, an account and everyone, by each dimension.
func usageReads() (paths []string) {
	monthAgo := "&from=" + time.Now().AddDate(0, 0, -30).Format(time.DateOnly)
	add := func(usage string, dimensions ...string) {
		paths = append(paths, usage, usage+"?by=endpoint"+monthAgo, usage+"?by=label:model"+monthAgo)
		for _, by := range dimensions {
			paths = append(paths, usage+"?by="+by)
		}
	}
	shared := []string{"endpoint", "key", "rule", "label:model", "label:model&label=project:project-0", "address", "user"}
	add("/api/v1/accounts/large/keys/key-0/usage", shared...)
	add("/api/v1/accounts/large/usage", shared...)
	add("/api/v1/usage", append(shared, "plan", "account")...)
	return paths
}

// pendingText is on a page whose slowest part is left to a live update.
var pendingText = []byte("appear here in a moment")

// timePages prints how long each page takes when it is first opened, until none of it is pending, and after that.
func timePages(ctx context.Context, c *client, paths []string) error {
	fmt.Printf("%8s %8s %8s %8s  page\n", "first", "complete", "median", "slowest")
	var worstFirst, worstMedian time.Duration
	for _, path := range paths {
		first, complete, err := timeFirstView(ctx, c, path)
		times := make([]time.Duration, samples)
		for i := 0; i < samples && err == nil; i++ {
			times[i], _, err = timeView(ctx, c, path)
		}
		if err != nil {
			return err
		}
		slices.Sort(times)
		worstFirst, worstMedian = max(worstFirst, first), max(worstMedian, times[samples/2])
		fmt.Printf("%8s %8s %8s %8s  %s\n", first, complete, times[samples/2], times[samples-1], path)
	}
	fmt.Printf("\nThe slowest first view is %s, and the slowest median %s; the goal is under %s.\n\n", worstFirst, worstMedian, goal)
	return nil
}

func timeFirstView(ctx context.Context, c *client, path string) (first, complete time.Duration, _ error) {
	const liveUpdateInterval = 700 * time.Millisecond
	start := time.Now()
	first, isPending, err := timeView(ctx, c, path)
	for isPending && err == nil {
		time.Sleep(liveUpdateInterval)
		_, isPending, err = timeView(ctx, c, path)
	}
	return first, time.Since(start).Round(time.Millisecond), err
}

func timeView(ctx context.Context, c *client, path string) (_ time.Duration, isPending bool, _ error) {
	method, form := "GET", ""
	if query, isSearch := strings.CutPrefix(path, searchPath+"?"); isSearch { // The text may be a secret, so it is posted.
		method, path, form = "POST", searchPath, query
	}
	start := time.Now()
	page, err := c.fetch(ctx, method, c.baseURL+path, form)
	return time.Since(start).Round(time.Millisecond), bytes.Contains(page, pendingText), err
}
