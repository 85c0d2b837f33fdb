FROM golang:1.26 AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
RUN CGO_ENABLED=0 go build -tags nomsgpack -trimpath -ldflags=-s -o /quotaline ./cmd/quotaline

# The image has no Postgres or Redis, so it needs the URLs of both.
FROM scratch
COPY --from=build /etc/ssl/certs/ca-certificates.crt /etc/ssl/certs/
COPY --from=build /quotaline /usr/bin/
USER 65532:65532
ENV QUOTALINE_LISTEN=:8080
EXPOSE 8080
HEALTHCHECK CMD ["quotaline", "ready"]
ENTRYPOINT ["quotaline"]
CMD ["serve"]
