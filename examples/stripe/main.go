// Command stripe is an example of a Stripe webhook endpoint that keeps Quotaline's accounts, plans and
// balances up to date. It calls only Quotaline, and stores nothing itself. See docs/guides/recipes.md.
package main

import (
	"flag"
	"log"
	"log/slog"
	"net/http"
	"os"
	"strings"
	"time"
)

func main() {
	listen := flag.String("listen", "127.0.0.1:4242", "the address to listen on")
	plans := flag.String("plans", "pay-as-you-go,team", "the plans from lowest to highest; the first needs no subscription")
	flag.Parse()

	http.Handle("POST /stripe", &handler{
		secret:    requireEnv("STRIPE_WEBHOOK_SECRET"),
		quotaline: &quotaline{url: strings.TrimRight(requireEnv("QUOTALINE_URL"), "/"), token: requireEnv("QUOTALINE_TOKEN")},
		plans:     strings.Split(strings.ReplaceAll(*plans, " ", ""), ","),
		log:       slog.Default(),
	})
	server := &http.Server{Addr: *listen, ReadTimeout: 10 * time.Second}
	log.Fatal(server.ListenAndServe())
}

func requireEnv(name string) string {
	value := os.Getenv(name)
	if value == "" {
		log.Fatalf("%s is required", name)
	}
	return value
}
