SELECT pg_catalog.set_config('search_path', '', false);
CREATE TABLE public.accounts (
    id bigint NOT NULL,
    name text NOT NULL COLLATE pg_catalog."C",
    display_name text NOT NULL,
    plan_id text NOT NULL COLLATE pg_catalog."C",
    time_zone text NOT NULL,
    billing_anchor text NOT NULL,
    suspended boolean NOT NULL,
    overrides jsonb,
    created_at timestamp with time zone NOT NULL,
    revision bigint NOT NULL
);
CREATE TABLE public.audit (
    id bigint NOT NULL,
    at timestamp with time zone NOT NULL,
    actor text NOT NULL,
    action text NOT NULL,
    kind text NOT NULL,
    name text NOT NULL,
    fields jsonb,
    account_id bigint DEFAULT 0 NOT NULL,
    by_customer boolean DEFAULT false NOT NULL
);
ALTER TABLE public.audit ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME public.audit_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
CREATE TABLE public.billing_totals (
    account_id bigint NOT NULL,
    starts_at timestamp with time zone NOT NULL,
    ends_at timestamp with time zone NOT NULL,
    allowed bigint NOT NULL,
    refused bigint NOT NULL,
    cost bigint NOT NULL,
    time_zone text
)
WITH (fillfactor='80');
CREATE TABLE public.deletions (
    revision bigint NOT NULL,
    plan_id text DEFAULT ''::text NOT NULL,
    account_id bigint DEFAULT 0 NOT NULL,
    key_id bigint DEFAULT 0 NOT NULL
);
CREATE TABLE public.deliveries (
    webhook_id bigint NOT NULL,
    event_id bigint NOT NULL,
    status text DEFAULT 'pending'::text NOT NULL,
    attempts jsonb DEFAULT '[]'::jsonb NOT NULL,
    due_at timestamp with time zone
);
CREATE TABLE public.event_scans (
    single boolean DEFAULT true NOT NULL,
    scanned_at timestamp with time zone DEFAULT '1970-01-01 00:00:00+00'::timestamp with time zone NOT NULL,
    due_at timestamp with time zone DEFAULT now() NOT NULL,
    CONSTRAINT event_scans_single_check CHECK (single)
);
CREATE TABLE public.events (
    id bigint NOT NULL,
    public_id text DEFAULT ('evt_'::text || replace((gen_random_uuid())::text, '-'::text, ''::text)) NOT NULL,
    account_id bigint,
    type text NOT NULL,
    at timestamp with time zone NOT NULL,
    data jsonb NOT NULL,
    topic text DEFAULT ''::text NOT NULL COLLATE pg_catalog."C",
    level bigint DEFAULT 0 NOT NULL,
    lasts_until timestamp with time zone NOT NULL
);
ALTER TABLE public.events ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME public.events_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
CREATE TABLE public.installation (
    single boolean DEFAULT true NOT NULL,
    redis_prefix text DEFAULT (('ql:'::text || "left"((gen_random_uuid())::text, 6)) || ':'::text) NOT NULL,
    incarnation text DEFAULT gen_random_uuid() NOT NULL,
    revision bigint DEFAULT 0 NOT NULL,
    last_id bigint DEFAULT 0 NOT NULL,
    demo boolean DEFAULT false NOT NULL,
    config_hash text DEFAULT ''::text NOT NULL,
    reservation_secret bytea DEFAULT (uuid_send(gen_random_uuid()) || uuid_send(gen_random_uuid())) NOT NULL,
    CONSTRAINT installation_single_check CHECK (single)
);
CREATE TABLE public.instances (
    id text NOT NULL,
    name text NOT NULL,
    started_at timestamp with time zone DEFAULT now() NOT NULL,
    seen_at timestamp with time zone DEFAULT now() NOT NULL,
    degraded bigint DEFAULT 0 NOT NULL,
    degraded_at timestamp with time zone
);
CREATE TABLE public.keys (
    id bigint NOT NULL,
    account_id bigint NOT NULL,
    name text NOT NULL COLLATE pg_catalog."C",
    hash bytea NOT NULL,
    hint text NOT NULL,
    budget bigint,
    expires_at timestamp with time zone,
    created_at timestamp with time zone NOT NULL,
    revoked_at timestamp with time zone,
    former_hash bytea,
    overlap_ends_at timestamp with time zone,
    revision bigint NOT NULL,
    path text NOT NULL COLLATE pg_catalog."C"
);
CREATE TABLE public.links (
    hash bytea NOT NULL,
    purpose text NOT NULL,
    operator_id bigint,
    account_id bigint,
    expires_at timestamp with time zone NOT NULL
);
CREATE TABLE public.operators (
    id bigint NOT NULL,
    email text NOT NULL,
    role text NOT NULL,
    password_hash text DEFAULT ''::text NOT NULL,
    created_at timestamp with time zone NOT NULL
);
ALTER TABLE public.operators ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME public.operators_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
CREATE TABLE public.plan_versions (
    plan_id text NOT NULL COLLATE pg_catalog."C",
    version bigint NOT NULL,
    plan jsonb NOT NULL,
    saved_at timestamp with time zone NOT NULL,
    saved_by text NOT NULL
);
CREATE TABLE public.plans (
    id text NOT NULL COLLATE pg_catalog."C",
    name text NOT NULL COLLATE pg_catalog."C",
    version bigint NOT NULL,
    revision bigint NOT NULL,
    CONSTRAINT plans_check CHECK ((id = lower(name)))
);
CREATE TABLE public.quota_checkpoints (
    account_id bigint NOT NULL,
    key_id bigint NOT NULL,
    ends_at timestamp with time zone NOT NULL,
    charged bigint NOT NULL,
    refunded bigint NOT NULL,
    rule_limit bigint NOT NULL,
    seen_at timestamp with time zone NOT NULL,
    rule text NOT NULL COLLATE pg_catalog."C",
    period text NOT NULL COLLATE pg_catalog."C",
    per text NOT NULL COLLATE pg_catalog."C",
    shadow boolean DEFAULT false NOT NULL
)
WITH (fillfactor='70');
CREATE TABLE public.quotaline_migrations (
    version bigint NOT NULL,
    dirty boolean NOT NULL
);
CREATE TABLE public.refusals (
    id bigint NOT NULL,
    account_id bigint NOT NULL,
    key_id bigint NOT NULL,
    at timestamp with time zone NOT NULL,
    retry_after_ms bigint NOT NULL,
    route text NOT NULL,
    rule text NOT NULL
);
ALTER TABLE public.refusals ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME public.refusals_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
CREATE TABLE public.requests (
    id bigint NOT NULL,
    account_id bigint NOT NULL,
    plan text NOT NULL,
    rule text NOT NULL,
    amount bigint NOT NULL,
    message text NOT NULL,
    status text NOT NULL,
    created_at timestamp with time zone NOT NULL,
    decided_at timestamp with time zone
);
ALTER TABLE public.requests ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME public.requests_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
CREATE TABLE public.retired_secrets (
    hash bytea NOT NULL,
    key_id bigint NOT NULL
);
CREATE TABLE public.sessions (
    hash bytea NOT NULL,
    role text NOT NULL,
    operator_id bigint,
    account_id bigint,
    key_hash bytea,
    expires_at timestamp with time zone NOT NULL
);
CREATE TABLE public.settings (
    single boolean DEFAULT true NOT NULL,
    product_name text DEFAULT ''::text NOT NULL,
    logo bytea,
    logo_hash text DEFAULT ''::text NOT NULL,
    quota_thresholds bigint[] DEFAULT '{80,100}'::bigint[] NOT NULL,
    refusal_percent bigint DEFAULT 50 NOT NULL,
    refusal_minutes bigint DEFAULT 5 NOT NULL,
    CONSTRAINT settings_single_check CHECK (single)
);
CREATE TABLE public.shadow_refusals (
    account_id bigint NOT NULL,
    grain interval NOT NULL,
    start timestamp with time zone NOT NULL,
    requests bigint NOT NULL,
    plan_id text NOT NULL COLLATE pg_catalog."C",
    rule text NOT NULL COLLATE pg_catalog."C"
)
WITH (fillfactor='80');
CREATE TABLE public.sweeps (
    account_id bigint NOT NULL,
    due_at timestamp with time zone NOT NULL
);
CREATE TABLE public.tokens (
    hash bytea NOT NULL,
    name text NOT NULL COLLATE pg_catalog."C",
    role text NOT NULL,
    hint text NOT NULL,
    created_at timestamp with time zone NOT NULL
);
CREATE TABLE public.usage_days (
    account_id bigint NOT NULL,
    key_id bigint NOT NULL,
    start timestamp with time zone NOT NULL,
    requests bigint NOT NULL,
    cost bigint NOT NULL,
    plan_id text NOT NULL COLLATE pg_catalog."C",
    rule text NOT NULL COLLATE pg_catalog."C",
    peak_requests bigint NOT NULL,
    peak_cost bigint NOT NULL
)
WITH (fillfactor='80');
CREATE TABLE public.usage_flushes (
    writer text NOT NULL,
    sequence bigint NOT NULL,
    flushed_at timestamp with time zone DEFAULT now() NOT NULL
);
CREATE TABLE public.usage_hours (
    account_id bigint NOT NULL,
    key_id bigint NOT NULL,
    start timestamp with time zone NOT NULL,
    requests bigint NOT NULL,
    cost bigint NOT NULL,
    plan_id text NOT NULL COLLATE pg_catalog."C",
    rule text NOT NULL COLLATE pg_catalog."C",
    peak_requests bigint NOT NULL,
    peak_cost bigint NOT NULL
)
WITH (fillfactor='80');
CREATE TABLE public.usage_minutes (
    account_id bigint NOT NULL,
    key_id bigint NOT NULL,
    start timestamp with time zone NOT NULL,
    requests bigint NOT NULL,
    cost bigint NOT NULL,
    plan_id text NOT NULL COLLATE pg_catalog."C",
    rule text NOT NULL COLLATE pg_catalog."C"
)
WITH (fillfactor='80');
CREATE TABLE public.webhooks (
    id bigint NOT NULL,
    name text NOT NULL COLLATE pg_catalog."C",
    url text NOT NULL,
    secret text NOT NULL,
    created_at timestamp with time zone NOT NULL
);
ALTER TABLE public.webhooks ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME public.webhooks_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
INSERT INTO public.accounts VALUES (1, 'acme', 'Acme Ltd', 'every', 'Europe/Berlin', '2026-01-31', false, '[{"rule": "monthly", "extra": 500, "expires_at": "2026-03-31T22:00:00Z"}]', '2026-02-20 12:00:00+00', 1);
INSERT INTO public.accounts VALUES (5, 'bystander', '', 'every', 'UTC', '', false, 'null', '2026-02-20 12:00:00+00', 1);
INSERT INTO public.audit OVERRIDING SYSTEM VALUE VALUES (1, '2026-02-20 12:00:00+00', '--admin-token', 'create', 'plan', 'every', '[{"to": "every", "field": "name"}, {"to": "yes", "field": "listed"}, {"to": "10", "field": "max_keys"}, {"to": "100 cost points an hour per key (fixed window)", "field": "rule fixed"}, {"to": "100 cost points an hour per key (sliding window)", "field": "rule sliding"}, {"to": "100 cost points an hour per key (sliding log)", "field": "rule log"}, {"to": "10 cost points an hour per key, in bursts of up to 100 (token bucket)", "field": "rule token"}, {"to": "100 cost points a minute per key (leaky bucket, delays up to 30s)", "field": "rule leaky"}, {"to": "2 requests at once per key on /stream (concurrency)", "field": "rule slots"}, {"to": "1,000 cost points a day per key (fixed window)", "field": "rule daily"}, {"to": "10,000 cost points a month per account (fixed window)", "field": "rule monthly"}, {"to": "50,000 tokens a month per account (fixed window)", "field": "rule tokens"}, {"to": "100 cost points an hour per user (sliding window)", "field": "rule person"}, {"to": "100 cost points an hour per address (sliding window)", "field": "rule address"}, {"to": "1 cost point an hour per key (sliding window, in shadow)", "field": "rule tried"}, {"to": "0 cost points an hour per key on /closed (sliding window)", "field": "rule closed"}, {"to": "fixed, sliding, log, token, leaky, slots, daily, monthly, tokens, person, address, tried, closed", "field": "rules"}, {"to": "POST /links costs 5", "field": "costs"}]', 0, false);
INSERT INTO public.audit OVERRIDING SYSTEM VALUE VALUES (2, '2026-02-20 12:00:00+00', '--admin-token', 'create', 'plan', 'public', '[{"to": "public", "field": "name"}, {"to": "yes", "field": "anonymous"}, {"to": "10", "field": "max_keys"}, {"to": "60 requests an hour per address (sliding window)", "field": "rule hour"}, {"to": "hour", "field": "rules"}]', 0, false);
INSERT INTO public.audit OVERRIDING SYSTEM VALUE VALUES (3, '2026-02-20 12:00:00+00', '--admin-token', 'create', 'account', 'acme', '[{"to": "acme", "field": "name"}, {"to": "Acme Ltd", "field": "display_name"}, {"to": "every", "field": "plan"}, {"to": "Europe/Berlin", "field": "time_zone"}, {"to": "2026-01-31", "field": "billing_anchor"}, {"to": "monthly + 500 until 2026-03-31T22:00:00Z", "field": "overrides"}]', 1, false);
INSERT INTO public.audit OVERRIDING SYSTEM VALUE VALUES (4, '2026-02-20 12:00:00+00', '--admin-token', 'create', 'key', 'acme/main', '[{"to": "main", "field": "name"}, {"to": "acme", "field": "hint"}, {"to": "2,000", "field": "budget"}]', 1, false);
INSERT INTO public.audit OVERRIDING SYSTEM VALUE VALUES (5, '2026-02-20 12:00:00+00', '--admin-token', 'create', 'key', 'acme/rotated', '[{"to": "rotated", "field": "name"}, {"to": "acme", "field": "hint"}]', 1, false);
INSERT INTO public.audit OVERRIDING SYSTEM VALUE VALUES (6, '2026-02-20 12:00:00+00', '--admin-token', 'create', 'key', 'acme/revoked', '[{"to": "revoked", "field": "name"}, {"to": "acme", "field": "hint"}]', 1, false);
INSERT INTO public.audit OVERRIDING SYSTEM VALUE VALUES (7, '2026-02-20 12:00:00+00', '--admin-token', 'create', 'account', 'bystander', '[{"to": "bystander", "field": "name"}, {"to": "every", "field": "plan"}, {"to": "UTC", "field": "time_zone"}]', 5, false);
INSERT INTO public.audit OVERRIDING SYSTEM VALUE VALUES (8, '2026-02-20 12:00:00+00', '--admin-token', 'create', 'key', 'bystander/main', '[{"to": "main", "field": "name"}, {"to": "nder", "field": "hint"}]', 5, false);
INSERT INTO public.audit OVERRIDING SYSTEM VALUE VALUES (10, '2026-03-10 12:00:00+00', '--admin-token', 'update', 'counter', 'acme/tokens', '[{"to": "1,200", "from": "1,000", "field": "used"}]', 1, false);
INSERT INTO public.audit OVERRIDING SYSTEM VALUE VALUES (11, '2026-03-10 12:00:00+00', '--admin-token', 'rotate', 'key', 'acme/rotated', '[{"to": "htbl", "from": "acme", "field": "hint"}, {"to": "2026-03-10T13:00:00Z", "field": "overlap_ends_at"}]', 1, false);
INSERT INTO public.audit OVERRIDING SYSTEM VALUE VALUES (12, '2026-03-10 12:00:00+00', '--admin-token', 'revoke', 'key', 'acme/revoked', 'null', 1, false);
INSERT INTO public.audit OVERRIDING SYSTEM VALUE VALUES (9, '2026-02-20 12:00:00+00', '--admin-token', 'create', 'account', '#7', NULL, 7, false);
INSERT INTO public.audit OVERRIDING SYSTEM VALUE VALUES (13, '2026-03-10 12:00:00+00', '--admin-token', 'delete', 'account', '#7', NULL, 7, false);
INSERT INTO public.audit OVERRIDING SYSTEM VALUE VALUES (14, '2026-03-10 12:00:00+00', '--admin-token', 'update', 'settings', 'portal', '[{"to": "Snip", "field": "product_name"}]', 0, false);
INSERT INTO public.audit OVERRIDING SYSTEM VALUE VALUES (15, '2026-03-10 12:00:00+00', '--admin-token', 'create', 'token', 'reader', '[{"to": "viewer", "field": "role"}, {"to": "3pk2", "field": "hint"}]', 0, false);
INSERT INTO public.audit OVERRIDING SYSTEM VALUE VALUES (16, '2026-03-10 12:00:00+00', '--admin-token', 'create', 'operator', 'admin@example.com', '[{"to": "admin", "field": "role"}]', 0, false);
INSERT INTO public.audit OVERRIDING SYSTEM VALUE VALUES (17, '2026-03-10 12:00:00+00', 'admin@example.com', 'update', 'operator', 'admin@example.com', '[{"to": "set", "field": "password"}]', 0, false);
INSERT INTO public.audit OVERRIDING SYSTEM VALUE VALUES (18, '2026-03-10 12:00:00+00', '--admin-token', 'create', 'webhook', 'desk', '[{"to": "127.0.0.1:46633", "field": "host"}, {"to": "32eada03", "field": "url_sha256"}]', 0, false);
INSERT INTO public.audit OVERRIDING SYSTEM VALUE VALUES (19, '2026-03-10 12:00:00+00', 'customer acme', 'create', 'request', 'acme', '[{"to": "5,000 more on the quota monthly", "field": "asks"}]', 1, true);
INSERT INTO public.billing_totals VALUES (1, '2026-01-30 23:00:00+00', '2026-02-27 23:00:00+00', 1, 0, 40, NULL);
INSERT INTO public.billing_totals VALUES (1, '2026-02-27 23:00:00+00', '2026-03-30 22:00:00+00', 4, 1, 25, NULL);
INSERT INTO public.billing_totals VALUES (5, '2026-03-01 00:00:00+00', '2026-04-01 00:00:00+00', 1, 0, 1, NULL);
INSERT INTO public.deletions VALUES (5, '', 7, 0);
INSERT INTO public.deliveries VALUES (1, 1, 'pending', '[{"at": "2026-03-10T12:00:00Z", "error": "the answer was 404 Not Found", "status_code": 404}]', '2026-03-10 12:00:05+00');
INSERT INTO public.event_scans VALUES (true, '1970-01-01 00:00:00+00', '2026-12-26 10:49:36.871043+00');
INSERT INTO public.events OVERRIDING SYSTEM VALUE VALUES (1, 'evt_f8cdee85d5904169a26a5755642356db', 1, 'request.created', '2026-03-10 12:00:00+00', '{"request": {"id": 1, "rule": "monthly", "amount": 5000, "message": "Acme is growing"}, "summary": "Asked for 5,000 more on the quota monthly"}', 'request 1', 0, '2026-03-10 12:00:00+00');
INSERT INTO public.installation VALUES (true, 'ql:eaa7c3:', '63a8aea1-c3b4-4ea8-9ebf-3aabaa15d713', 11, 7, false, '', '\xf2ce1126607e4eac96456bba9dc525721d3e978779c94d6f9cb1bfeeab2950be');
INSERT INTO public.instances VALUES ('VIHFZCD6POX6PFDBSPLV3N7LFM', 'vm:36777', '2026-12-26 10:49:37.517807+00', '2026-12-26 10:49:37.517807+00', 0, NULL);
INSERT INTO public.keys VALUES (2, 1, 'main', '\x8b340982704555aaafcd891b6216ad5bc9908b1cefa41ee28243a4b874e12920', 'acme', 2000, NULL, '2026-02-20 12:00:00+00', NULL, NULL, NULL, 1, 'acme/main');
INSERT INTO public.keys VALUES (6, 5, 'main', '\xcc4291c55f7b45085db01b4da565eac37f4acf8f1507a07673e652cf0a69e89a', 'nder', NULL, NULL, '2026-02-20 12:00:00+00', NULL, NULL, NULL, 1, 'bystander/main');
INSERT INTO public.keys VALUES (3, 1, 'rotated', '\xd59a158a149327d5296acf80aeaee7185cadf17eccaac096ddb83d237a25c9b8', 'htbl', NULL, NULL, '2026-02-20 12:00:00+00', NULL, '\xea3062b132bb331a5a4f798adf5964b14702b340d6f36a083ca93bb57e812213', '2026-03-10 13:00:00+00', 3, 'acme/rotated');
INSERT INTO public.keys VALUES (4, 1, 'revoked', '\xe348aaf8380b3cef0b4116191d5c65e934d9e1eaa2e5d273d938abd67ea3baa5', 'acme', NULL, NULL, '2026-02-20 12:00:00+00', '2026-03-10 12:00:00+00', NULL, NULL, 4, 'acme/revoked');
INSERT INTO public.links VALUES ('\x0c36b61141a248cc44a7bd0a00ebba3bc503341f4c5fb1b36b95b9d5ac9e6ee4', 'portal', NULL, 1, '2026-03-10 12:15:00+00');
INSERT INTO public.operators OVERRIDING SYSTEM VALUE VALUES (1, 'admin@example.com', 'admin', '$2a$10$STq3zI6g5dZU3p/aoDcPteMdjgLHUIrR14kdCcM2cx0RXK.b/wbMO', '2026-03-10 12:00:00+00');
INSERT INTO public.plan_versions VALUES ('every', 1, '{"name": "every", "costs": [{"cost": 5, "route": "POST /links"}], "rules": [{"per": "key", "mode": "enforce", "name": "fixed", "limit": 100, "counts": "cost", "window": "1h", "algorithm": "fixed_window", "on_failure": "open", "consistency": "exact"}, {"per": "key", "mode": "enforce", "name": "sliding", "limit": 100, "counts": "cost", "window": "1h", "algorithm": "sliding_window", "on_failure": "open", "consistency": "exact"}, {"per": "key", "mode": "enforce", "name": "log", "limit": 100, "counts": "cost", "window": "1h", "algorithm": "sliding_log", "on_failure": "open", "consistency": "exact"}, {"per": "key", "mode": "enforce", "name": "token", "burst": 100, "limit": 10, "counts": "cost", "window": "1h", "algorithm": "token_bucket", "on_failure": "open", "consistency": "exact"}, {"per": "key", "mode": "enforce", "name": "leaky", "limit": 100, "counts": "cost", "window": "1m", "algorithm": "leaky_bucket", "max_delay": "30s", "on_failure": "open", "consistency": "exact"}, {"per": "key", "mode": "enforce", "name": "slots", "limit": 2, "counts": "requests", "routes": ["/stream"], "algorithm": "concurrency", "on_failure": "open", "consistency": "exact"}, {"per": "key", "mode": "enforce", "name": "daily", "limit": 1000, "counts": "cost", "window": "day", "algorithm": "fixed_window", "on_failure": "open", "consistency": "exact"}, {"per": "account", "mode": "enforce", "name": "monthly", "limit": 10000, "counts": "cost", "window": "month", "algorithm": "fixed_window", "on_failure": "open", "consistency": "exact"}, {"per": "account", "mode": "enforce", "name": "tokens", "limit": 50000, "counts": "tokens", "window": "month", "algorithm": "fixed_window", "on_failure": "open", "consistency": "exact"}, {"per": "user", "mode": "enforce", "name": "person", "limit": 100, "counts": "cost", "window": "1h", "algorithm": "sliding_window", "on_failure": "open", "consistency": "exact"}, {"per": "ip", "mode": "enforce", "name": "address", "limit": 100, "counts": "cost", "window": "1h", "algorithm": "sliding_window", "on_failure": "open", "consistency": "exact"}, {"per": "key", "mode": "shadow", "name": "tried", "limit": 1, "counts": "cost", "window": "1h", "algorithm": "sliding_window", "on_failure": "open", "consistency": "exact"}, {"per": "key", "mode": "enforce", "name": "closed", "limit": 0, "counts": "cost", "routes": ["/closed"], "window": "1h", "algorithm": "sliding_window", "on_failure": "open", "consistency": "exact"}], "listed": true, "max_keys": 10}', '2026-02-20 12:00:00+00', '--admin-token');
INSERT INTO public.plan_versions VALUES ('public', 1, '{"name": "public", "rules": [{"per": "ip", "mode": "enforce", "name": "hour", "limit": 60, "counts": "cost", "window": "1h", "algorithm": "sliding_window", "on_failure": "open", "consistency": "exact"}], "max_keys": 10, "anonymous": true}', '2026-02-20 12:00:00+00', '--admin-token');
INSERT INTO public.plans VALUES ('every', 'every', 1, 1);
INSERT INTO public.plans VALUES ('public', 'public', 1, 1);
INSERT INTO public.quota_checkpoints VALUES (1, 0, '2026-02-27 23:00:00+00', 40, 0, 10500, '2026-02-20 12:00:00+00', 'monthly', 'month', 'account', false);
INSERT INTO public.quota_checkpoints VALUES (1, 0, '2026-03-30 22:00:00+00', 25, 0, 10500, '2026-03-10 12:00:00+00', 'monthly', 'month', 'account', false);
INSERT INTO public.quota_checkpoints VALUES (1, 0, '2026-03-30 22:00:00+00', 2200, 1000, 50000, '2026-03-10 12:00:00+00', 'tokens', 'month', 'account', false);
INSERT INTO public.quota_checkpoints VALUES (1, 2, '2026-02-27 23:00:00+00', 40, 0, 2000, '2026-02-20 12:00:00+00', 'key:budget', 'month', 'key', false);
INSERT INTO public.quota_checkpoints VALUES (1, 2, '2026-03-10 23:00:00+00', 25, 0, 1000, '2026-03-10 12:00:00+00', 'daily', 'day', 'key', false);
INSERT INTO public.quota_checkpoints VALUES (1, 2, '2026-03-30 22:00:00+00', 25, 0, 2000, '2026-03-10 12:00:00+00', 'key:budget', 'month', 'key', false);
INSERT INTO public.quota_checkpoints VALUES (5, 0, '2026-04-01 00:00:00+00', 1, 0, 10000, '2026-03-10 12:00:00+00', 'monthly', 'month', 'account', false);
INSERT INTO public.quota_checkpoints VALUES (5, 6, '2026-03-11 00:00:00+00', 1, 0, 1000, '2026-03-10 12:00:00+00', 'daily', 'day', 'key', false);
INSERT INTO public.quotaline_migrations VALUES (6, false);
INSERT INTO public.refusals OVERRIDING SYSTEM VALUE VALUES (1, 1, 2, '2026-03-10 12:00:00+00', 0, 'GET /closed', 'closed');
INSERT INTO public.requests OVERRIDING SYSTEM VALUE VALUES (1, 1, '', 'monthly', 5000, 'Acme is growing', 'pending', '2026-03-10 12:00:00+00', NULL);
INSERT INTO public.retired_secrets VALUES ('\xea3062b132bb331a5a4f798adf5964b14702b340d6f36a083ca93bb57e812213', 3);
INSERT INTO public.sessions VALUES ('\xca14c3330b5e3620dae59131ae29d02db6858239fd38077f6f604e77010f7f43', 'admin', 1, NULL, NULL, '2026-03-17 12:00:00+00');
INSERT INTO public.sessions VALUES ('\x78644e2e23b2de982fe6999553ee880891d641e05bf6028d3f4415bbaf4cd56a', 'customer', NULL, 1, NULL, '2026-03-11 00:00:00+00');
INSERT INTO public.settings VALUES (true, 'Snip', NULL, '', '{80,100}', 50, 5);
INSERT INTO public.shadow_refusals VALUES (1, '00:01:00', '2026-03-10 12:00:00+00', 3, 'every', 'tried');
INSERT INTO public.shadow_refusals VALUES (1, '01:00:00', '2026-03-10 12:00:00+00', 3, 'every', 'tried');
INSERT INTO public.shadow_refusals VALUES (1, '01:00:00', '2026-02-20 12:00:00+00', 1, 'every', 'tried');
INSERT INTO public.shadow_refusals VALUES (1, '1 day', '2026-03-10 00:00:00+00', 4, 'every', 'tried');
INSERT INTO public.shadow_refusals VALUES (1, '01:00:00', '2026-03-10 11:00:00+00', 1, 'every', 'tried');
INSERT INTO public.shadow_refusals VALUES (1, '00:01:00', '2026-03-10 11:59:00+00', 1, 'every', 'tried');
INSERT INTO public.shadow_refusals VALUES (1, '1 day', '2026-02-20 00:00:00+00', 1, 'every', 'tried');
INSERT INTO public.sweeps VALUES (7, '2026-03-10 12:01:00+00');
INSERT INTO public.sweeps VALUES (7, '2026-03-11 12:00:00+00');
INSERT INTO public.tokens VALUES ('\xe87efd050fb017b1e63a59e3f42201c5fc69db5c3e4668c5b0ff2ff906bcd412', 'reader', 'viewer', '3pk2', '2026-03-10 12:00:00+00');
INSERT INTO public.usage_days VALUES (1, 2, '2026-02-20 00:00:00+00', 1, 40, '', '', 1, 40);
INSERT INTO public.usage_days VALUES (0, 0, '2026-02-20 00:00:00+00', 1, 40, '', '', 1, 40);
INSERT INTO public.usage_days VALUES (0, 0, '2026-03-10 00:00:00+00', 6, 27, '', '', 5, 20);
INSERT INTO public.usage_days VALUES (0, 0, '2026-03-10 00:00:00+00', 1, 1, 'public', '', 1, 1);
INSERT INTO public.usage_days VALUES (0, 0, '2026-03-10 00:00:00+00', 1, 1, '', 'closed', 1, 1);
INSERT INTO public.usage_days VALUES (1, 2, '2026-03-10 00:00:00+00', 1, 1, '', 'closed', 1, 1);
INSERT INTO public.usage_days VALUES (1, 2, '2026-03-10 00:00:00+00', 4, 25, '', '', 3, 18);
INSERT INTO public.usage_days VALUES (5, 6, '2026-03-10 00:00:00+00', 1, 1, '', '', 1, 1);
INSERT INTO public.usage_flushes VALUES ('WXGNHN6S5TQFFKSSE65C7YAYAG', 0, '2026-12-26 10:49:37.438734+00');
INSERT INTO public.usage_hours VALUES (0, 0, '2026-03-10 11:00:00+00', 1, 7, '', '', 1, 7);
INSERT INTO public.usage_hours VALUES (0, 0, '2026-03-10 12:00:00+00', 1, 1, '', 'closed', 1, 1);
INSERT INTO public.usage_hours VALUES (1, 2, '2026-03-10 11:00:00+00', 1, 7, '', '', 1, 7);
INSERT INTO public.usage_hours VALUES (0, 0, '2026-03-10 12:00:00+00', 1, 1, 'public', '', 1, 1);
INSERT INTO public.usage_hours VALUES (1, 2, '2026-03-10 12:00:00+00', 1, 1, '', 'closed', 1, 1);
INSERT INTO public.usage_hours VALUES (0, 0, '2026-02-20 12:00:00+00', 1, 40, '', '', 1, 40);
INSERT INTO public.usage_hours VALUES (1, 2, '2026-03-10 12:00:00+00', 3, 18, '', '', 3, 18);
INSERT INTO public.usage_hours VALUES (0, 0, '2026-03-10 12:00:00+00', 5, 20, '', '', 5, 20);
INSERT INTO public.usage_hours VALUES (5, 6, '2026-03-10 12:00:00+00', 1, 1, '', '', 1, 1);
INSERT INTO public.usage_hours VALUES (1, 2, '2026-02-20 12:00:00+00', 1, 40, '', '', 1, 40);
INSERT INTO public.usage_minutes VALUES (1, 2, '2026-03-10 12:00:00+00', 1, 1, '', 'closed');
INSERT INTO public.usage_minutes VALUES (1, 2, '2026-03-10 12:00:00+00', 3, 18, '', '');
INSERT INTO public.usage_minutes VALUES (0, 0, '2026-03-10 12:00:00+00', 5, 20, '', '');
INSERT INTO public.usage_minutes VALUES (5, 6, '2026-03-10 12:00:00+00', 1, 1, '', '');
INSERT INTO public.usage_minutes VALUES (1, 2, '2026-03-10 11:59:00+00', 1, 7, '', '');
INSERT INTO public.usage_minutes VALUES (0, 0, '2026-03-10 12:00:00+00', 1, 1, '', 'closed');
INSERT INTO public.usage_minutes VALUES (0, 0, '2026-03-10 11:59:00+00', 1, 7, '', '');
INSERT INTO public.usage_minutes VALUES (0, 0, '2026-03-10 12:00:00+00', 1, 1, 'public', '');
INSERT INTO public.webhooks OVERRIDING SYSTEM VALUE VALUES (1, 'desk', 'http://127.0.0.1:46633/hook', 'whsec_fIRMypt7tUtStjha1iBQbHtjOXtEk4r48PhcH2P0CdU=', '2026-03-10 12:00:00+00');
SELECT pg_catalog.setval('public.audit_id_seq', 19, true);
SELECT pg_catalog.setval('public.events_id_seq', 1, true);
SELECT pg_catalog.setval('public.operators_id_seq', 2, true);
SELECT pg_catalog.setval('public.refusals_id_seq', 1, true);
SELECT pg_catalog.setval('public.requests_id_seq', 1, true);
SELECT pg_catalog.setval('public.webhooks_id_seq', 1, true);
ALTER TABLE ONLY public.accounts
    ADD CONSTRAINT accounts_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.audit
    ADD CONSTRAINT audit_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.billing_totals
    ADD CONSTRAINT billing_totals_pkey PRIMARY KEY (account_id, starts_at);
ALTER TABLE ONLY public.deliveries
    ADD CONSTRAINT deliveries_pkey PRIMARY KEY (webhook_id, event_id);
ALTER TABLE ONLY public.event_scans
    ADD CONSTRAINT event_scans_pkey PRIMARY KEY (single);
ALTER TABLE ONLY public.events
    ADD CONSTRAINT events_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.installation
    ADD CONSTRAINT installation_pkey PRIMARY KEY (single);
ALTER TABLE ONLY public.instances
    ADD CONSTRAINT instances_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.keys
    ADD CONSTRAINT keys_former_hash_key UNIQUE (former_hash);
ALTER TABLE ONLY public.keys
    ADD CONSTRAINT keys_hash_key UNIQUE (hash);
ALTER TABLE ONLY public.keys
    ADD CONSTRAINT keys_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.links
    ADD CONSTRAINT links_pkey PRIMARY KEY (hash);
ALTER TABLE ONLY public.operators
    ADD CONSTRAINT operators_email_key UNIQUE (email);
ALTER TABLE ONLY public.operators
    ADD CONSTRAINT operators_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.plan_versions
    ADD CONSTRAINT plan_versions_pkey PRIMARY KEY (plan_id, version);
ALTER TABLE ONLY public.plans
    ADD CONSTRAINT plans_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.quota_checkpoints
    ADD CONSTRAINT quota_checkpoints_pkey PRIMARY KEY (account_id, key_id, ends_at, rule, period, per);
ALTER TABLE ONLY public.quotaline_migrations
    ADD CONSTRAINT quotaline_migrations_pkey PRIMARY KEY (version);
ALTER TABLE ONLY public.refusals
    ADD CONSTRAINT refusals_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.requests
    ADD CONSTRAINT requests_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.retired_secrets
    ADD CONSTRAINT retired_secrets_pkey PRIMARY KEY (hash);
ALTER TABLE ONLY public.sessions
    ADD CONSTRAINT sessions_pkey PRIMARY KEY (hash);
ALTER TABLE ONLY public.settings
    ADD CONSTRAINT settings_pkey PRIMARY KEY (single);
ALTER TABLE ONLY public.shadow_refusals
    ADD CONSTRAINT shadow_refusals_pkey PRIMARY KEY (account_id, grain, start, plan_id, rule);
ALTER TABLE ONLY public.sweeps
    ADD CONSTRAINT sweeps_pkey PRIMARY KEY (due_at, account_id);
ALTER TABLE ONLY public.tokens
    ADD CONSTRAINT tokens_pkey PRIMARY KEY (hash);
ALTER TABLE ONLY public.usage_days
    ADD CONSTRAINT usage_days_pkey PRIMARY KEY (account_id, key_id, plan_id, start, rule);
ALTER TABLE ONLY public.usage_flushes
    ADD CONSTRAINT usage_flushes_pkey PRIMARY KEY (writer);
ALTER TABLE ONLY public.usage_hours
    ADD CONSTRAINT usage_hours_pkey PRIMARY KEY (account_id, key_id, plan_id, start, rule);
ALTER TABLE ONLY public.usage_minutes
    ADD CONSTRAINT usage_minutes_pkey PRIMARY KEY (account_id, key_id, plan_id, start, rule);
ALTER TABLE ONLY public.webhooks
    ADD CONSTRAINT webhooks_pkey PRIMARY KEY (id);
CREATE UNIQUE INDEX accounts_lower_idx ON public.accounts USING btree (lower(name));
CREATE INDEX accounts_plan_id_idx ON public.accounts USING btree (plan_id);
CREATE INDEX accounts_revision_idx ON public.accounts USING btree (revision);
CREATE INDEX audit_account_id_idx ON public.audit USING btree (account_id);
CREATE INDEX billing_totals_ends_at_idx ON public.billing_totals USING btree (ends_at);
CREATE INDEX deletions_revision_idx ON public.deletions USING btree (revision);
CREATE INDEX deliveries_event_id_idx ON public.deliveries USING btree (event_id);
CREATE INDEX deliveries_webhook_id_due_at_event_id_idx ON public.deliveries USING btree (webhook_id, due_at, event_id) WHERE (due_at IS NOT NULL);
CREATE INDEX events_account_id_id_idx ON public.events USING btree (account_id, id);
CREATE INDEX events_account_id_topic_lasts_until_idx ON public.events USING btree (account_id, topic, lasts_until);
CREATE INDEX events_lasts_until_idx ON public.events USING btree (lasts_until);
CREATE UNIQUE INDEX keys_account_id_lower_idx ON public.keys USING btree (account_id, lower(name));
CREATE INDEX keys_path_id_hint_idx ON public.keys USING btree (path) INCLUDE (id, hint);
CREATE INDEX keys_revision_idx ON public.keys USING btree (revision);
CREATE INDEX links_account_id_idx ON public.links USING btree (account_id);
CREATE INDEX quota_checkpoints_ends_at_idx ON public.quota_checkpoints USING btree (ends_at);
CREATE INDEX refusals_account_id_key_id_idx ON public.refusals USING btree (account_id, key_id);
CREATE INDEX requests_account_id_idx ON public.requests USING btree (account_id);
CREATE INDEX requests_id_idx ON public.requests USING btree (id) WHERE (status = 'pending'::text);
CREATE INDEX retired_secrets_key_id_idx ON public.retired_secrets USING btree (key_id);
CREATE INDEX sessions_account_id_idx ON public.sessions USING btree (account_id);
CREATE INDEX shadow_refusals_plan_id_grain_start_idx ON public.shadow_refusals USING btree (plan_id, grain, start);
CREATE UNIQUE INDEX tokens_lower_idx ON public.tokens USING btree (lower(name));
CREATE INDEX usage_days_start_idx ON public.usage_days USING btree (start);
CREATE INDEX usage_days_start_idx1 ON public.usage_days USING btree (start) WHERE (rule <> ''::text);
CREATE INDEX usage_hours_start_idx ON public.usage_hours USING btree (start);
CREATE INDEX usage_minutes_start_idx ON public.usage_minutes USING btree (start);
CREATE UNIQUE INDEX webhooks_lower_idx ON public.webhooks USING btree (lower(name));
ALTER TABLE ONLY public.accounts
    ADD CONSTRAINT accounts_plan_id_fkey FOREIGN KEY (plan_id) REFERENCES public.plans(id);
ALTER TABLE ONLY public.deliveries
    ADD CONSTRAINT deliveries_event_id_fkey FOREIGN KEY (event_id) REFERENCES public.events(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.deliveries
    ADD CONSTRAINT deliveries_webhook_id_fkey FOREIGN KEY (webhook_id) REFERENCES public.webhooks(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.events
    ADD CONSTRAINT events_account_id_fkey FOREIGN KEY (account_id) REFERENCES public.accounts(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.keys
    ADD CONSTRAINT keys_account_id_fkey FOREIGN KEY (account_id) REFERENCES public.accounts(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.links
    ADD CONSTRAINT links_account_id_fkey FOREIGN KEY (account_id) REFERENCES public.accounts(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.links
    ADD CONSTRAINT links_operator_id_fkey FOREIGN KEY (operator_id) REFERENCES public.operators(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.plan_versions
    ADD CONSTRAINT plan_versions_plan_id_fkey FOREIGN KEY (plan_id) REFERENCES public.plans(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.requests
    ADD CONSTRAINT requests_account_id_fkey FOREIGN KEY (account_id) REFERENCES public.accounts(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.retired_secrets
    ADD CONSTRAINT retired_secrets_key_id_fkey FOREIGN KEY (key_id) REFERENCES public.keys(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.sessions
    ADD CONSTRAINT sessions_account_id_fkey FOREIGN KEY (account_id) REFERENCES public.accounts(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.sessions
    ADD CONSTRAINT sessions_operator_id_fkey FOREIGN KEY (operator_id) REFERENCES public.operators(id) ON DELETE CASCADE;
