SELECT pg_catalog.set_config('search_path', '', false);
CREATE FUNCTION public.erase_audit_summary() RETURNS trigger
    LANGUAGE plpgsql
    AS $$
BEGIN
    NEW.summary = NULL;
    NEW.keywords = NULL;
    RETURN NEW;
END $$;
CREATE FUNCTION public.erase_idempotent_answers() RETURNS trigger
    LANGUAGE plpgsql
    AS $$
BEGIN
    UPDATE idempotency_records SET answer = NULL, account_ids = NULL
    WHERE id IN (
        SELECT r.id FROM idempotency_records r, unnest(r.account_ids) mentioned
        WHERE mentioned IN (SELECT id FROM deleted));
    RETURN NULL;
END $$;
CREATE FUNCTION public.erase_recent_usage() RETURNS trigger
    LANGUAGE plpgsql
    AS $$
BEGIN
    PERFORM pg_advisory_xact_lock(hashtext('quotaline usage'));
    PERFORM roll_up_usage(array_agg(ctid)) FROM usage_recent WHERE account_id = 0 AND plan_id = '' AND (endpoint, value, other_labels) IN (
        SELECT endpoint, value, other_labels FROM usage_recent WHERE account_id IN (SELECT id FROM deleted));
    PERFORM roll_up_usage(array_agg(ctid)) FROM usage_recent WHERE account_id IN (SELECT id FROM deleted);
    RETURN NULL;
END $$;
CREATE FUNCTION public.erase_shadow_tallies() RETURNS trigger
    LANGUAGE plpgsql
    AS $$
BEGIN
    DELETE FROM shadow_tallies WHERE account_id IN (SELECT id FROM deleted);
    RETURN NULL;
END $$;
CREATE FUNCTION public.erase_usage_details() RETURNS trigger
    LANGUAGE plpgsql
    AS $$
BEGIN
    PERFORM pg_advisory_xact_lock(hashtext('quotaline usage'));
    WITH erased AS (
        DELETE FROM usage_details WHERE account_id IN (SELECT id FROM deleted) RETURNING *
    ), shares AS (
        SELECT grain, date_bin(grain * interval '1 second', start, 'epoch') AS start, endpoint, rule, unit, plan,
            sum(requests) AS requests, sum(amount) AS amount
        FROM erased GROUP BY 1, 2, 3, 4, 5, 6
    ), remaining AS (
        SELECT d.ctid AS row_id, d.requests - s.requests AS requests, least(greatest(d.amount - s.amount, 0), 4e18) AS amount
        FROM usage_details d JOIN shares s USING (grain, start, endpoint, rule, unit, plan)
        WHERE d.account_id = 0 AND d.plan_id = '' AND d.key_id = 0
    ), emptied AS (
        DELETE FROM usage_details WHERE ctid = ANY(ARRAY(SELECT row_id FROM remaining WHERE requests = 0 AND amount = 0))
    )
    UPDATE usage_details d SET requests = r.requests, amount = r.amount
    FROM remaining r WHERE d.ctid = r.row_id AND (r.requests <> 0 OR r.amount <> 0);
    DELETE FROM usage_names WHERE account_id IN (SELECT id FROM deleted);
    DELETE FROM usage_callers WHERE account_id IN (SELECT id FROM deleted);
    RETURN NULL;
END $$;
CREATE FUNCTION public.erase_usage_labels() RETURNS trigger
    LANGUAGE plpgsql
    AS $$
BEGIN
    PERFORM pg_advisory_xact_lock(hashtext('quotaline usage'));
    WITH erased AS (
        DELETE FROM usage_labels WHERE account_id IN (SELECT id FROM deleted) RETURNING *
    ), shares AS (
        SELECT grain, date_bin(grain * interval '1 second', start, 'epoch') AS start, name, value, other_labels, endpoint, rule, unit, plan,
            sum(requests) AS requests, sum(amount) AS amount
        FROM erased GROUP BY 1, 2, 3, 4, 5, 6, 7, 8, 9
    ), remaining AS (
        SELECT l.ctid AS row_id, l.requests - s.requests AS requests, least(greatest(l.amount - s.amount, 0), 4e18) AS amount
        FROM usage_labels l JOIN shares s USING (grain, start, name, value, other_labels, endpoint, rule, unit, plan)
        WHERE l.account_id = 0 AND l.plan_id = '' AND l.key_id = 0
    ), emptied AS (
        DELETE FROM usage_labels WHERE ctid = ANY(ARRAY(SELECT row_id FROM remaining WHERE requests = 0 AND amount = 0))
    )
    UPDATE usage_labels l SET requests = r.requests, amount = r.amount
    FROM remaining r WHERE l.ctid = r.row_id AND (r.requests <> 0 OR r.amount <> 0);
    DELETE FROM billing_labels WHERE account_id IN (SELECT id FROM deleted);
    RETURN NULL;
END $$;
CREATE FUNCTION public.roll_up_usage(row_ids tid[]) RETURNS void
    LANGUAGE plpgsql STRICT
    SET plan_cache_mode TO 'force_custom_plan'
    AS $$
BEGIN
    INSERT INTO usage_details AS d
    SELECT account_id, key_id, plan_id, grain, start, endpoint, rule, unit, plan, sum(requests), greatest(least(sum(amount), 4e18), -4e18)
    FROM usage_recent_expanded WHERE row_id = ANY(row_ids) AND in_details
    GROUP BY 1, 2, 3, 4, 5, 6, 7, 8, 9 ORDER BY grain, account_id, key_id
    ON CONFLICT ON CONSTRAINT usage_details_pkey DO UPDATE
    SET requests = d.requests + excluded.requests, amount = greatest(least(d.amount + excluded.amount, 4e18), -4e18);
    INSERT INTO usage_labels AS l
    SELECT account_id, key_id, plan_id, grain, start, endpoint, rule, unit, plan, sum(requests), greatest(least(sum(amount), 4e18), -4e18),
        name, value, other_labels
    FROM usage_recent_expanded WHERE row_id = ANY(row_ids) AND name <> ''
    GROUP BY 1, 2, 3, 4, 5, 6, 7, 8, 9, 12, 13, 14 ORDER BY grain, account_id, key_id
    ON CONFLICT ON CONSTRAINT usage_labels_pkey DO UPDATE
    SET requests = l.requests + excluded.requests, amount = greatest(least(l.amount + excluded.amount, 4e18), -4e18);
    DELETE FROM usage_recent WHERE ctid = ANY(row_ids);
END $$;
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
    revision bigint NOT NULL,
    former_boundaries jsonb,
    external_id text COLLATE pg_catalog."C",
    emails jsonb,
    metadata jsonb,
    next_plan_id text COLLATE pg_catalog."C",
    next_plan_at timestamp with time zone,
    moved_from text,
    low_balance bigint,
    created_by text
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
    by_customer boolean DEFAULT false NOT NULL,
    summary text,
    keywords text
);
ALTER TABLE public.audit ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME public.audit_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
CREATE TABLE public.balances (
    account_id bigint NOT NULL,
    granted bigint NOT NULL,
    credits bigint NOT NULL,
    sent bigint DEFAULT 0 NOT NULL,
    latest_credit bigint NOT NULL
);
CREATE TABLE public.billing_labels (
    account_id bigint NOT NULL,
    starts_at timestamp with time zone NOT NULL,
    name text NOT NULL COLLATE pg_catalog."C",
    value text NOT NULL COLLATE pg_catalog."C",
    unit text NOT NULL COLLATE pg_catalog."C",
    allowed bigint NOT NULL,
    refused bigint NOT NULL,
    amount bigint NOT NULL
)
WITH (fillfactor='45');
CREATE TABLE public.billing_totals (
    account_id bigint NOT NULL,
    starts_at timestamp with time zone NOT NULL,
    ends_at timestamp with time zone NOT NULL,
    allowed bigint NOT NULL,
    refused bigint NOT NULL,
    cost bigint NOT NULL,
    time_zone text,
    units jsonb,
    metered jsonb,
    final_line jsonb
)
WITH (fillfactor='80');
CREATE TABLE public.credits (
    account_id bigint NOT NULL,
    number bigint NOT NULL,
    id text NOT NULL COLLATE pg_catalog."C",
    amount bigint NOT NULL,
    note text NOT NULL,
    created_at timestamp with time zone NOT NULL,
    created_by text NOT NULL
);
CREATE TABLE public.deleted_plan_versions (
    id bigint NOT NULL,
    plan jsonb NOT NULL,
    saved_at timestamp with time zone NOT NULL,
    deleted_at timestamp with time zone NOT NULL
);
CREATE TABLE public.deletions (
    revision bigint NOT NULL,
    plan_id text DEFAULT ''::text NOT NULL,
    account_id bigint DEFAULT 0 NOT NULL,
    key_id bigint DEFAULT 0 NOT NULL,
    network cidr
);
CREATE TABLE public.deliveries (
    webhook_id bigint NOT NULL,
    event_id bigint NOT NULL,
    status text DEFAULT 'pending'::text NOT NULL,
    attempts jsonb DEFAULT '[]'::jsonb NOT NULL,
    due_at timestamp with time zone
);
CREATE TABLE public.denials (
    account_id bigint NOT NULL,
    key_id bigint NOT NULL,
    cause text NOT NULL,
    reason text NOT NULL,
    value text NOT NULL,
    at timestamp with time zone NOT NULL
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
CREATE TABLE public.features (
    name text NOT NULL,
    description text NOT NULL,
    used_since timestamp with time zone DEFAULT now() NOT NULL
);
CREATE TABLE public.former_overrides (
    id bigint NOT NULL,
    account_id bigint NOT NULL,
    until timestamp with time zone NOT NULL,
    overrides jsonb
);
ALTER TABLE public.former_overrides ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME public.former_overrides_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
CREATE TABLE public.idempotency_records (
    id bytea NOT NULL,
    fingerprint bytea NOT NULL,
    answer bytea,
    account_ids bigint[],
    expires_at timestamp with time zone NOT NULL
);
CREATE TABLE public.incidents (
    kind text NOT NULL,
    at timestamp with time zone NOT NULL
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
    degraded_at timestamp with time zone,
    features text[] DEFAULT '{}'::text[] NOT NULL,
    warnings jsonb,
    checks_per_second double precision,
    sends_mail boolean DEFAULT false NOT NULL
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
    path text NOT NULL COLLATE pg_catalog."C",
    older_secrets jsonb,
    older_secrets_for bytea,
    spend_budget bigint,
    labels jsonb,
    paused boolean DEFAULT false NOT NULL,
    routes jsonb,
    networks jsonb,
    origins jsonb
);
CREATE TABLE public.link_secrets (
    hash bytea NOT NULL,
    link_hash bytea NOT NULL
);
CREATE TABLE public.links (
    hash bytea NOT NULL,
    purpose text NOT NULL,
    operator_id bigint,
    account_id bigint,
    expires_at timestamp with time zone NOT NULL,
    issuer_operator_id bigint,
    issuer_token_hash bytea,
    email text,
    invited_by text
);
CREATE TABLE public.mail (
    id bigint NOT NULL,
    public_id text DEFAULT ('msg_'::text || replace((gen_random_uuid())::text, '-'::text, ''::text)) NOT NULL,
    recipient text NOT NULL,
    kind text NOT NULL,
    account_id bigint,
    event_id bigint,
    link_hash bytea,
    created_at timestamp with time zone NOT NULL,
    status text DEFAULT 'pending'::text NOT NULL,
    skip_reason text DEFAULT ''::text NOT NULL,
    attempts jsonb DEFAULT '[]'::jsonb NOT NULL,
    attempted_at timestamp with time zone,
    due_at timestamp with time zone
);
ALTER TABLE public.mail ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME public.mail_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
CREATE TABLE public.networks (
    id bigint NOT NULL,
    cidr cidr NOT NULL,
    action text NOT NULL,
    expires_at timestamp with time zone,
    note text NOT NULL,
    created_at timestamp with time zone NOT NULL,
    revision bigint NOT NULL
);
ALTER TABLE public.networks ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME public.networks_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
CREATE TABLE public.operators (
    id bigint NOT NULL,
    email text NOT NULL,
    role text NOT NULL,
    password_hash text DEFAULT ''::text NOT NULL,
    created_at timestamp with time zone NOT NULL,
    sso_issuer text,
    sso_subject text,
    role_from_group boolean DEFAULT false NOT NULL
);
ALTER TABLE public.operators ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME public.operators_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
CREATE TABLE public.pending_charges (
    id bigint NOT NULL,
    account_id bigint,
    due_at timestamp with time zone DEFAULT now() NOT NULL,
    data bytea NOT NULL
);
ALTER TABLE public.pending_charges ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME public.pending_charges_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
CREATE VIEW public.plan_moves AS
 SELECT audit.id,
    audit.account_id,
    audit.at,
    (field.value ->> 'from'::text) AS from_plan
   FROM public.audit,
    LATERAL jsonb_array_elements(audit.fields) field(value)
  WHERE ((audit.kind = 'account'::text) AND (audit.action = 'update'::text) AND (audit.fields @> '[{"field": "plan"}]'::jsonb) AND ((field.value ->> 'field'::text) = 'plan'::text));
CREATE TABLE public.plan_versions (
    plan_id text NOT NULL COLLATE pg_catalog."C",
    version bigint NOT NULL,
    plan jsonb NOT NULL,
    saved_at timestamp with time zone NOT NULL,
    saved_by text NOT NULL,
    id bigint NOT NULL,
    tallied boolean DEFAULT false NOT NULL
);
ALTER TABLE public.plan_versions ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME public.plan_versions_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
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
    rule text NOT NULL,
    details jsonb,
    plan_id text DEFAULT ''::text NOT NULL COLLATE pg_catalog."C"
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
    decided_at timestamp with time zone,
    from_plan text,
    unit text DEFAULT ''::text NOT NULL,
    currency text DEFAULT ''::text NOT NULL,
    by_label text DEFAULT ''::text NOT NULL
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
    expires_at timestamp with time zone NOT NULL,
    issuer_operator_id bigint,
    issuer_token_hash bytea,
    email text,
    by_sso boolean DEFAULT false NOT NULL
);
CREATE TABLE public.settings (
    single boolean DEFAULT true NOT NULL,
    product_name text DEFAULT ''::text NOT NULL,
    logo bytea,
    logo_hash text DEFAULT ''::text NOT NULL,
    quota_thresholds bigint[] DEFAULT '{80,100}'::bigint[] NOT NULL,
    refusal_percent bigint DEFAULT 50 NOT NULL,
    refusal_minutes bigint DEFAULT 5 NOT NULL,
    endpoints text[] DEFAULT '{}'::text[] NOT NULL,
    endpoints_revision bigint DEFAULT 0 NOT NULL,
    currency text DEFAULT 'USD'::text NOT NULL,
    key_sources text[],
    cors_origins text[],
    terms_url text DEFAULT ''::text NOT NULL,
    api_url text DEFAULT ''::text NOT NULL,
    CONSTRAINT settings_single_check CHECK (single)
);
CREATE TABLE public.shadow_refusals (
    account_id bigint NOT NULL,
    grain interval NOT NULL,
    start timestamp with time zone NOT NULL,
    requests bigint NOT NULL,
    plan_id text NOT NULL COLLATE pg_catalog."C",
    rule text NOT NULL COLLATE pg_catalog."C",
    tallied bigint DEFAULT 0 NOT NULL
)
WITH (fillfactor='80');
CREATE TABLE public.shadow_tallies (
    account_id bigint NOT NULL,
    grain interval NOT NULL,
    start timestamp with time zone NOT NULL,
    version_id bigint NOT NULL,
    refused_by bigint NOT NULL,
    requests bigint NOT NULL
)
WITH (fillfactor='80');
CREATE TABLE public.signups (
    email text NOT NULL,
    account_id bigint NOT NULL
);
CREATE TABLE public.sweeps (
    account_id bigint NOT NULL,
    due_at timestamp with time zone NOT NULL
);
CREATE TABLE public.tokens (
    hash bytea NOT NULL,
    name text NOT NULL COLLATE pg_catalog."C",
    role text NOT NULL,
    hint text NOT NULL,
    created_at timestamp with time zone NOT NULL,
    expires_at timestamp with time zone
);
CREATE TABLE public.unsubscriptions (
    account_id bigint NOT NULL,
    email text NOT NULL
);
CREATE TABLE public.usage_batches (
    id bigint NOT NULL,
    appended_at timestamp with time zone DEFAULT now() NOT NULL,
    size bigint NOT NULL,
    data bytea NOT NULL
);
ALTER TABLE ONLY public.usage_batches ALTER COLUMN data SET STORAGE EXTERNAL;
ALTER TABLE public.usage_batches ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME public.usage_batches_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
CREATE TABLE public.usage_callers (
    account_id bigint NOT NULL,
    key_id bigint NOT NULL,
    plan_id text NOT NULL COLLATE pg_catalog."C",
    day timestamp with time zone NOT NULL,
    kind text NOT NULL COLLATE pg_catalog."C",
    name text NOT NULL COLLATE pg_catalog."C",
    day_end timestamp with time zone NOT NULL,
    allowed bigint NOT NULL,
    refused bigint NOT NULL,
    cost bigint NOT NULL,
    seen_at timestamp with time zone DEFAULT now() NOT NULL
)
WITH (fillfactor='70');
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
CREATE TABLE public.usage_details (
    account_id bigint NOT NULL,
    key_id bigint NOT NULL,
    plan_id text NOT NULL COLLATE pg_catalog."C",
    grain integer NOT NULL,
    start timestamp with time zone NOT NULL,
    endpoint text NOT NULL COLLATE pg_catalog."C",
    rule text NOT NULL COLLATE pg_catalog."C",
    unit text NOT NULL COLLATE pg_catalog."C",
    plan text NOT NULL COLLATE pg_catalog."C",
    requests bigint NOT NULL,
    amount bigint NOT NULL
);
CREATE TABLE public.usage_recent (
    account_id bigint NOT NULL,
    key_id bigint NOT NULL,
    plan_id text NOT NULL COLLATE pg_catalog."C",
    grain integer NOT NULL,
    start timestamp with time zone NOT NULL,
    day timestamp with time zone NOT NULL,
    endpoint text NOT NULL COLLATE pg_catalog."C",
    rule text NOT NULL COLLATE pg_catalog."C",
    plan text NOT NULL COLLATE pg_catalog."C",
    name text NOT NULL COLLATE pg_catalog."C",
    value text NOT NULL COLLATE pg_catalog."C",
    other_labels text NOT NULL COLLATE pg_catalog."C",
    in_details boolean NOT NULL,
    units text NOT NULL COLLATE pg_catalog."C",
    units_hash bigint NOT NULL,
    requests bigint NOT NULL,
    cost bigint NOT NULL,
    amounts bigint[] NOT NULL
)
WITH (fillfactor='45');
CREATE VIEW public.usage_recent_expanded AS
 WITH by_grain AS (
         SELECT usage_recent.ctid AS row_id,
            usage_recent.grain AS row_grain,
            usage_recent.start AS row_start,
            usage_recent.account_id,
            usage_recent.key_id,
            usage_recent.plan_id,
            usage_recent.grain,
            usage_recent.start,
            usage_recent.day,
            usage_recent.endpoint,
            usage_recent.rule,
            usage_recent.plan,
            usage_recent.name,
            usage_recent.value,
            usage_recent.other_labels,
            usage_recent.in_details,
            usage_recent.units,
            usage_recent.units_hash,
            usage_recent.requests,
            usage_recent.cost,
            usage_recent.amounts
           FROM public.usage_recent
        UNION ALL
         SELECT usage_recent.ctid,
            86400,
            usage_recent.day,
            usage_recent.account_id,
            usage_recent.key_id,
            usage_recent.plan_id,
            usage_recent.grain,
            usage_recent.start,
            usage_recent.day,
            usage_recent.endpoint,
            usage_recent.rule,
            usage_recent.plan,
            usage_recent.name,
            usage_recent.value,
            usage_recent.other_labels,
            usage_recent.in_details,
            usage_recent.units,
            usage_recent.units_hash,
            usage_recent.requests,
            usage_recent.cost,
            usage_recent.amounts
           FROM public.usage_recent
          WHERE (usage_recent.grain = 3600)
        ), by_unit AS (
         SELECT by_grain.row_id,
            by_grain.row_grain,
            by_grain.row_start,
            by_grain.account_id,
            by_grain.key_id,
            by_grain.plan_id,
            by_grain.grain,
            by_grain.start,
            by_grain.day,
            by_grain.endpoint,
            by_grain.rule,
            by_grain.plan,
            by_grain.name,
            by_grain.value,
            by_grain.other_labels,
            by_grain.in_details,
            by_grain.units,
            by_grain.units_hash,
            by_grain.requests,
            by_grain.cost,
            by_grain.amounts,
            unnest((''::text || string_to_array(by_grain.units, ' '::text))) AS unit,
            unnest((by_grain.cost || by_grain.amounts)) AS amount
           FROM by_grain
        )
 SELECT by_unit.account_id,
    by_unit.key_id,
    by_unit.plan_id,
    by_unit.row_grain AS grain,
    by_unit.row_start AS start,
    by_unit.endpoint,
    by_unit.rule,
    by_unit.unit,
    by_unit.plan,
        CASE by_unit.unit
            WHEN ''::text THEN by_unit.requests
            ELSE (0)::bigint
        END AS requests,
    by_unit.amount,
    by_unit.name,
    by_unit.value,
    by_unit.other_labels,
    by_unit.in_details,
    by_unit.row_id
   FROM by_unit
  WHERE ((by_unit.row_grain <> 60) OR (by_unit.unit <> ''::text));
CREATE VIEW public.usage_details_with_recent AS
 SELECT usage_details.account_id,
    usage_details.key_id,
    usage_details.plan_id,
    usage_details.grain,
    usage_details.start,
    usage_details.endpoint,
    usage_details.rule,
    usage_details.unit,
    usage_details.plan,
    usage_details.requests,
    usage_details.amount
   FROM public.usage_details
UNION ALL
 SELECT usage_recent_expanded.account_id,
    usage_recent_expanded.key_id,
    usage_recent_expanded.plan_id,
    usage_recent_expanded.grain,
    usage_recent_expanded.start,
    usage_recent_expanded.endpoint,
    usage_recent_expanded.rule,
    usage_recent_expanded.unit,
    usage_recent_expanded.plan,
    usage_recent_expanded.requests,
    usage_recent_expanded.amount
   FROM public.usage_recent_expanded
  WHERE usage_recent_expanded.in_details;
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
CREATE TABLE public.usage_labels (
    account_id bigint NOT NULL,
    key_id bigint NOT NULL,
    plan_id text NOT NULL COLLATE pg_catalog."C",
    grain integer NOT NULL,
    start timestamp with time zone NOT NULL,
    endpoint text NOT NULL COLLATE pg_catalog."C",
    rule text NOT NULL COLLATE pg_catalog."C",
    unit text NOT NULL COLLATE pg_catalog."C",
    plan text NOT NULL COLLATE pg_catalog."C",
    requests bigint NOT NULL,
    amount bigint NOT NULL,
    name text NOT NULL COLLATE pg_catalog."C",
    value text NOT NULL COLLATE pg_catalog."C",
    other_labels text NOT NULL COLLATE pg_catalog."C"
);
CREATE VIEW public.usage_labels_with_recent AS
 SELECT usage_labels.account_id,
    usage_labels.key_id,
    usage_labels.plan_id,
    usage_labels.grain,
    usage_labels.start,
    usage_labels.endpoint,
    usage_labels.rule,
    usage_labels.unit,
    usage_labels.plan,
    usage_labels.requests,
    usage_labels.amount,
    usage_labels.name,
    usage_labels.value,
    usage_labels.other_labels
   FROM public.usage_labels
UNION ALL
 SELECT usage_recent_expanded.account_id,
    usage_recent_expanded.key_id,
    usage_recent_expanded.plan_id,
    usage_recent_expanded.grain,
    usage_recent_expanded.start,
    usage_recent_expanded.endpoint,
    usage_recent_expanded.rule,
    usage_recent_expanded.unit,
    usage_recent_expanded.plan,
    usage_recent_expanded.requests,
    usage_recent_expanded.amount,
    usage_recent_expanded.name,
    usage_recent_expanded.value,
    usage_recent_expanded.other_labels
   FROM public.usage_recent_expanded
  WHERE (usage_recent_expanded.name <> ''::text);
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
CREATE TABLE public.usage_names (
    account_id bigint NOT NULL,
    plan_id text NOT NULL COLLATE pg_catalog."C",
    day timestamp with time zone NOT NULL,
    names jsonb NOT NULL
);
CREATE TABLE public.webhooks (
    id bigint NOT NULL,
    name text NOT NULL COLLATE pg_catalog."C",
    url text NOT NULL,
    secret text NOT NULL,
    created_at timestamp with time zone NOT NULL,
    disabled boolean DEFAULT false NOT NULL,
    retry_at timestamp with time zone
);
ALTER TABLE public.webhooks ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME public.webhooks_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
INSERT INTO public.accounts VALUES (1, 'acme', 'Acme Ltd', 'every', 'Europe/Berlin', '2026-01-31', false, '[{"rule": "monthly", "extra": 500, "expires_at": "2026-03-31T22:00:00Z"}, {"rule": "tokens", "extra": 1}]', '2026-02-20 12:00:00+00', 6, 'null', NULL, '["ann@acme.example"]', NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO public.accounts VALUES (9, 'acct-4rzbdrtwk3ewfr', '', 'every', 'UTC', '', false, 'null', '2026-03-10 12:00:00+00', 14, 'null', NULL, '["newcomer@example.com"]', NULL, NULL, NULL, NULL, NULL, 'signup');
INSERT INTO public.accounts VALUES (11, 'studio', '', 'models', 'UTC', '', false, '[{"rule": "projects", "label": "chat", "limit": 80000000, "currency": "USD"}]', '2026-03-10 11:59:59+00', 20, 'null', 'cus_studio', '["noah@studio.example"]', '{"region": "eu"}', NULL, NULL, NULL, 1000000, NULL);
INSERT INTO public.accounts VALUES (14, 'insurer', '', 'invoiced', 'UTC', '', false, '[{"rule": "monthly", "limit": 2000}, {"rule": "monthly", "limit": 3000, "expires_at": "2026-03-15T00:00:00Z"}, {"rule": "monthly", "extra": 100, "top_up": true, "expires_at": "2026-04-01T00:00:00Z"}, {"rule": "monthly", "extra": 100, "top_up": true, "expires_at": "2026-04-01T00:00:00Z"}]', '2026-03-10 11:59:59+00', 24, 'null', NULL, NULL, NULL, 'every', '2026-03-20 00:00:00+00', NULL, NULL, NULL);
INSERT INTO public.accounts VALUES (17, 'acct-exjq46va3lpes3', '', 'invoiced', 'UTC', '', false, 'null', '2026-03-10 12:00:00+00', 27, 'null', 'cus_walk_in', NULL, NULL, NULL, NULL, NULL, NULL, 'check');
INSERT INTO public.accounts VALUES (16, 'graduate', '', 'invoiced', 'UTC', '2026-01-15', false, 'null', '2026-03-10 11:59:59+00', 28, '["2026-04-01T00:00:00Z", "2026-05-01T00:00:00Z"]', NULL, NULL, NULL, NULL, NULL, 'every', NULL, NULL);
INSERT INTO public.accounts VALUES (6, 'bystander', '', 'every', 'Asia/Tokyo', '', false, 'null', '2026-02-20 12:00:00+00', 29, '["2026-04-01T00:00:00Z", "2026-05-01T00:00:00Z"]', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO public.audit OVERRIDING SYSTEM VALUE VALUES (1, '2026-02-20 12:00:00+00', '--admin-token', 'update', 'settings', 'access', '[{"to": "query:api_key", "field": "key_sources"}, {"to": "https://app.example", "field": "cors_origins"}]', 0, false, 'updated the settings', 'update changed edited');
INSERT INTO public.audit OVERRIDING SYSTEM VALUE VALUES (2, '2026-02-20 12:00:00+00', '--admin-token', 'create', 'plan', 'every', '[{"to": "every", "field": "name"}, {"to": "yes", "field": "signup"}, {"to": "yes", "field": "listed"}, {"to": "10", "field": "max_keys"}, {"to": "100 points an hour per key (fixed window)", "field": "rule fixed"}, {"to": "100 points an hour per key (sliding window)", "field": "rule sliding"}, {"to": "100 points an hour per key (sliding log)", "field": "rule log"}, {"to": "10 points an hour per key, in bursts of up to 100 (token bucket)", "field": "rule token"}, {"to": "100 points a minute per key (leaky bucket, delays up to 30s)", "field": "rule leaky"}, {"to": "2 requests at once per key on /stream (concurrency)", "field": "rule slots"}, {"to": "1,000 points a day per key (fixed window)", "field": "rule daily"}, {"to": "10,000 points a month per account (fixed window)", "field": "rule monthly"}, {"to": "50,000 tokens a month per account (fixed window)", "field": "rule tokens"}, {"to": "100 points an hour per user (sliding window)", "field": "rule person"}, {"to": "100 points an hour per address (sliding window)", "field": "rule address"}, {"to": "1 point an hour per key (sliding window, in shadow)", "field": "rule tried"}, {"to": "0 points an hour per key on /closed (sliding window)", "field": "rule closed"}, {"to": "fixed, sliding, log, token, leaky, slots, daily, monthly, tokens, person, address, tried, closed", "field": "rules"}, {"to": "POST /links costs 5", "field": "costs"}]', 0, false, 'created the plan', 'create new');
INSERT INTO public.audit OVERRIDING SYSTEM VALUE VALUES (3, '2026-02-20 12:00:00+00', '--admin-token', 'create', 'plan', 'public', '[{"to": "public", "field": "name"}, {"to": "yes", "field": "anonymous"}, {"to": "10", "field": "max_keys"}, {"to": "60 requests an hour per address (sliding window)", "field": "rule hour"}, {"to": "hour", "field": "rules"}]', 0, false, 'created the plan', 'create new');
INSERT INTO public.audit OVERRIDING SYSTEM VALUE VALUES (4, '2026-02-20 12:00:00+00', '--admin-token', 'create', 'network', '203.0.113.0/24', '[{"to": "block", "field": "action"}, {"to": "A scraper", "field": "note"}]', 0, false, 'blocked the network', 'create address');
INSERT INTO public.audit OVERRIDING SYSTEM VALUE VALUES (5, '2026-02-20 12:00:00+00', '--admin-token', 'create', 'account', 'acme', '[{"to": "acme", "field": "name"}, {"to": "Acme Ltd", "field": "display_name"}, {"to": "ann@acme.example", "field": "emails"}, {"to": "every", "field": "plan"}, {"to": "Europe/Berlin", "field": "time_zone"}, {"to": "2026-01-31", "field": "billing_anchor"}, {"to": "monthly + 500 until 2026-03-31T22:00:00Z", "field": "overrides"}]', 1, false, 'created the account', 'create new');
INSERT INTO public.audit OVERRIDING SYSTEM VALUE VALUES (6, '2026-02-20 12:00:00+00', '--admin-token', 'create', 'key', 'acme/main', '[{"to": "main", "field": "name"}, {"to": "acme", "field": "hint"}, {"to": "2,000", "field": "budget"}]', 1, false, 'created the key', 'create new');
INSERT INTO public.audit OVERRIDING SYSTEM VALUE VALUES (7, '2026-02-20 12:00:00+00', '--admin-token', 'create', 'key', 'acme/rotated', '[{"to": "rotated", "field": "name"}, {"to": "acme", "field": "hint"}]', 1, false, 'created the key', 'create new');
INSERT INTO public.audit OVERRIDING SYSTEM VALUE VALUES (8, '2026-02-20 12:00:00+00', '--admin-token', 'create', 'key', 'acme/revoked', '[{"to": "revoked", "field": "name"}, {"to": "acme", "field": "hint"}]', 1, false, 'created the key', 'create new');
INSERT INTO public.audit OVERRIDING SYSTEM VALUE VALUES (9, '2026-02-20 12:00:00+00', '--admin-token', 'create', 'key', 'acme/web', '[{"to": "web", "field": "name"}, {"to": "acme", "field": "hint"}, {"to": "GET /maps/*", "field": "routes"}, {"to": "192.0.2.0/24", "field": "networks"}, {"to": "https://acme.example", "field": "origins"}]', 1, false, 'created the key', 'create new');
INSERT INTO public.audit OVERRIDING SYSTEM VALUE VALUES (10, '2026-02-20 12:00:00+00', '--admin-token', 'create', 'account', 'bystander', '[{"to": "bystander", "field": "name"}, {"to": "every", "field": "plan"}, {"to": "UTC", "field": "time_zone"}]', 6, false, 'created the account', 'create new');
INSERT INTO public.audit OVERRIDING SYSTEM VALUE VALUES (11, '2026-02-20 12:00:00+00', '--admin-token', 'create', 'key', 'bystander/main', '[{"to": "main", "field": "name"}, {"to": "nder", "field": "hint"}]', 6, false, 'created the key', 'create new');
INSERT INTO public.audit OVERRIDING SYSTEM VALUE VALUES (13, '2026-03-10 12:00:00+00', '--admin-token', 'update', 'counter', 'acme/tokens', '[{"to": "1,200", "from": "1,000", "field": "used"}]', 1, false, 'set the counter', 'update reset adjusted usage');
INSERT INTO public.audit OVERRIDING SYSTEM VALUE VALUES (14, '2026-03-10 12:00:00+00', '--admin-token', 'rotate', 'key', 'acme/rotated', '[{"to": "hveh", "from": "acme", "field": "hint"}, {"to": "2026-03-10T13:00:00Z", "field": "overlap_ends_at"}]', 1, false, 'rotated the key', 'rotate rotation');
INSERT INTO public.audit OVERRIDING SYSTEM VALUE VALUES (15, '2026-03-10 12:00:00+00', '--admin-token', 'revoke', 'key', 'acme/revoked', 'null', 1, false, 'revoked the key', 'revoke revocation');
INSERT INTO public.audit OVERRIDING SYSTEM VALUE VALUES (16, '2026-03-10 12:00:00+00', '--admin-token', 'create', 'credit', 'acme', '[{"to": "acme-1", "field": "id"}, {"to": "$5", "field": "amount"}, {"to": "For Acme", "field": "note"}]', 1, false, 'added a credit to the account', 'create credits credited balance payment');
INSERT INTO public.audit OVERRIDING SYSTEM VALUE VALUES (17, '2026-03-10 12:00:00+00', '--admin-token', 'update', 'account', 'acme', '[{"to": "monthly + 500 until 2026-03-31T22:00:00Z; tokens + 1", "from": "monthly + 500 until 2026-03-31T22:00:00Z", "field": "overrides"}]', 1, false, 'added an override to the account', 'update overrides');
INSERT INTO public.audit OVERRIDING SYSTEM VALUE VALUES (19, '2026-03-10 12:00:00+00', '--admin-token', 'update', 'settings', 'portal', '[{"to": "Snip", "field": "product_name"}]', 0, false, 'updated the settings', 'update changed edited');
INSERT INTO public.audit OVERRIDING SYSTEM VALUE VALUES (20, '2026-03-10 12:00:00+00', '--admin-token', 'create', 'token', 'reader', '[{"to": "viewer", "field": "role"}, {"to": "nraa", "field": "hint"}]', 0, false, 'created the token', 'create new');
INSERT INTO public.audit OVERRIDING SYSTEM VALUE VALUES (21, '2026-03-10 12:00:00+00', '--admin-token', 'create', 'operator', 'admin@example.com', '[{"to": "admin", "field": "role"}]', 0, false, 'created the operator', 'create new');
INSERT INTO public.audit OVERRIDING SYSTEM VALUE VALUES (22, '2026-03-10 12:00:00+00', 'admin@example.com', 'update', 'operator', 'admin@example.com', '[{"to": "set", "field": "password"}]', 0, false, 'set the password of the operator', 'update ');
INSERT INTO public.audit OVERRIDING SYSTEM VALUE VALUES (23, '2026-03-10 12:00:00+00', '--admin-token', 'create', 'portal link', 'acme', 'null', 1, false, 'created the portal link', 'create new');
INSERT INTO public.audit OVERRIDING SYSTEM VALUE VALUES (24, '2026-03-10 12:00:00+00', '--admin-token', 'create', 'webhook', 'desk', '[{"to": "127.0.0.1:33171", "field": "host"}, {"to": "158fef7e", "field": "url_sha256"}]', 0, false, 'created the webhook', 'create new');
INSERT INTO public.audit OVERRIDING SYSTEM VALUE VALUES (25, '2026-03-10 12:00:00+00', '--admin-token', 'create', 'portal link', 'acme', 'null', 1, false, 'created the portal link', 'create new');
INSERT INTO public.audit OVERRIDING SYSTEM VALUE VALUES (26, '2026-03-10 12:00:00+00', 'customer acme', 'create', 'request', 'acme', '[{"to": "5,000 more (monthly quota)", "field": "asks"}]', 1, true, 'made a request for the account', 'create requested asked');
INSERT INTO public.audit OVERRIDING SYSTEM VALUE VALUES (12, '2026-02-20 12:00:00+00', '--admin-token', 'create', 'account', '#8', NULL, 8, false, 'created the account', 'create new');
INSERT INTO public.audit OVERRIDING SYSTEM VALUE VALUES (18, '2026-03-10 12:00:00+00', '--admin-token', 'delete', 'account', '#8', NULL, 8, false, 'deleted the account', 'delete removed');
INSERT INTO public.audit OVERRIDING SYSTEM VALUE VALUES (27, '2026-03-10 12:00:00+00', 'customer ann@acme.example', 'create', 'invitation', 'acme', '[{"to": "bob@acme.example", "field": "email"}]', 1, true, 'invited a colleague to the account', 'create invitations');
INSERT INTO public.audit OVERRIDING SYSTEM VALUE VALUES (28, '2026-03-10 12:00:00+00', 'customer newcomer@example.com', 'create', 'account', 'acct-4rzbdrtwk3ewfr', '[{"to": "acct-4rzbdrtwk3ewfr", "field": "name"}, {"to": "newcomer@example.com", "field": "emails"}, {"to": "every", "field": "plan"}, {"to": "UTC", "field": "time_zone"}]', 9, true, 'created the account', 'create new');
INSERT INTO public.audit OVERRIDING SYSTEM VALUE VALUES (29, '2026-03-10 12:00:00+00', 'customer newcomer@example.com', 'create', 'key', 'acct-4rzbdrtwk3ewfr/default', '[{"to": "default", "field": "name"}, {"to": "2iur", "field": "hint"}]', 9, true, 'created the key', 'create new');
INSERT INTO public.audit OVERRIDING SYSTEM VALUE VALUES (30, '2026-03-10 12:00:00+00', '--admin-token', 'create', 'plan', 'formats', '[{"to": "formats", "field": "name"}, {"to": "10", "field": "max_keys"}, {"to": "/login.{format} costs 2", "field": "costs"}]', 0, false, 'created the plan', 'create new');
INSERT INTO public.audit OVERRIDING SYSTEM VALUE VALUES (31, '2026-03-10 12:00:00+00', '--admin-token', 'delete', 'plan', 'formats', '[{"from": "formats", "field": "name"}, {"from": "10", "field": "max_keys"}, {"from": "/login.{format} costs 2", "field": "costs"}]', 0, false, 'deleted the plan', 'delete removed');
INSERT INTO public.audit OVERRIDING SYSTEM VALUE VALUES (32, '2026-03-10 11:59:59+00', '--admin-token', 'update', 'settings', 'portal', '[{"to": "https://snip.example/terms", "field": "terms_url"}, {"to": "https://api.snip.example/links", "field": "api_url"}]', 0, false, 'updated the settings', 'update changed edited');
INSERT INTO public.audit OVERRIDING SYSTEM VALUE VALUES (33, '2026-03-10 11:59:59+00', '--admin-token', 'update', 'settings', 'endpoints', '[{"to": "1", "from": "0", "field": "patterns"}, {"to": "GET /links/{code}", "field": "added"}]', 0, false, 'updated the settings', 'update changed edited');
INSERT INTO public.audit OVERRIDING SYSTEM VALUE VALUES (34, '2026-03-10 11:59:59+00', '--admin-token', 'create', 'plan', 'models', '[{"to": "models", "field": "name"}, {"to": "https://snip.example/upgrade?customer={external_id}", "field": "upgrade_url"}, {"to": "10", "field": "max_keys"}, {"to": "yes", "field": "prepaid"}, {"to": "$100 per million tokens", "field": "price when model is wren"}, {"to": "$0.01 each", "field": "price by default"}, {"to": "10 requests an hour per account and model, except 200 for wren (sliding window, whatever they cost)", "field": "rule per-model"}, {"to": "$50 a month per account and project (fixed window)", "field": "rule projects"}, {"to": "when model is wren; by default", "field": "prices"}, {"to": "per-model, projects", "field": "rules"}]', 0, false, 'created the plan', 'create new');
INSERT INTO public.audit OVERRIDING SYSTEM VALUE VALUES (35, '2026-03-10 11:59:59+00', '--admin-token', 'create', 'plan', 'invoiced', '[{"to": "invoiced", "field": "name"}, {"to": "yes", "field": "default"}, {"to": "10", "field": "max_keys"}, {"to": "$0.01 each", "field": "price by default"}, {"to": "100 requests a month per account included, then overage up to 1,000 in all (fixed window)", "field": "rule monthly"}, {"to": "by default", "field": "prices"}, {"to": "monthly", "field": "rules"}]', 0, false, 'created the plan', 'create new');
INSERT INTO public.audit OVERRIDING SYSTEM VALUE VALUES (36, '2026-03-10 11:59:59+00', '--admin-token', 'create', 'network', '192.0.2.99/32', '[{"to": "exempt", "field": "action"}, {"to": "2026-06-01T00:00:00Z", "field": "expires_at"}]', 0, false, 'exempted the network', 'create address');
INSERT INTO public.audit OVERRIDING SYSTEM VALUE VALUES (37, '2026-03-10 11:59:59+00', '--admin-token', 'create', 'account', 'studio', '[{"to": "studio", "field": "name"}, {"to": "cus_studio", "field": "external_id"}, {"to": "noah@studio.example", "field": "emails"}, {"to": "region: eu", "field": "metadata"}, {"to": "models", "field": "plan"}, {"to": "UTC", "field": "time_zone"}, {"to": "projects (chat) = $80", "field": "overrides"}, {"to": "$1", "field": "low_balance"}]', 11, false, 'created the account', 'create new');
INSERT INTO public.audit OVERRIDING SYSTEM VALUE VALUES (38, '2026-03-10 11:59:59+00', '--admin-token', 'create', 'key', 'studio/chat', '[{"to": "chat", "field": "name"}, {"to": "udio", "field": "hint"}, {"to": "$20", "field": "spend_budget"}, {"to": "project=chat", "field": "labels"}]', 11, false, 'created the key', 'create new');
INSERT INTO public.audit OVERRIDING SYSTEM VALUE VALUES (39, '2026-03-10 11:59:59+00', '--admin-token', 'create', 'key', 'studio/paused', '[{"to": "paused", "field": "name"}, {"to": "udio", "field": "hint"}, {"to": "yes", "field": "paused"}, {"to": "2026-09-01T00:00:00Z", "field": "expires_at"}]', 11, false, 'created the key', 'create new');
INSERT INTO public.audit OVERRIDING SYSTEM VALUE VALUES (40, '2026-03-10 11:59:59+00', '--admin-token', 'create', 'account', 'insurer', '[{"to": "insurer", "field": "name"}, {"to": "invoiced", "field": "plan"}, {"to": "every at 2026-03-20T00:00:00Z", "field": "next_plan"}, {"to": "UTC", "field": "time_zone"}, {"to": "monthly = 2,000; monthly = 3,000 until 2026-03-15T00:00:00Z", "field": "overrides"}]', 14, false, 'created the account', 'create new');
INSERT INTO public.audit OVERRIDING SYSTEM VALUE VALUES (41, '2026-03-10 11:59:59+00', '--admin-token', 'create', 'key', 'insurer/main', '[{"to": "main", "field": "name"}, {"to": "urer", "field": "hint"}]', 14, false, 'created the key', 'create new');
INSERT INTO public.audit OVERRIDING SYSTEM VALUE VALUES (42, '2026-03-10 11:59:59+00', '--admin-token', 'create', 'account', 'graduate', '[{"to": "graduate", "field": "name"}, {"to": "every", "field": "plan"}, {"to": "invoiced at 2026-03-10T12:00:00Z", "field": "next_plan"}, {"to": "UTC", "field": "time_zone"}]', 16, false, 'created the account', 'create new');
INSERT INTO public.audit OVERRIDING SYSTEM VALUE VALUES (43, '2026-03-10 12:00:00+00', 'the schedule', 'update', 'account', 'graduate', '[{"to": "invoiced", "from": "every", "field": "plan"}, {"from": "invoiced at 2026-03-10T12:00:00Z", "field": "next_plan"}]', 16, false, 'changed the plan of the account', 'update moved');
INSERT INTO public.audit OVERRIDING SYSTEM VALUE VALUES (44, '2026-03-10 12:00:00+00', '--admin-token', 'update', 'settings', 'portal', '[{"to": "900fbe93", "field": "logo"}]', 0, false, 'updated the settings', 'update changed edited');
INSERT INTO public.audit OVERRIDING SYSTEM VALUE VALUES (45, '2026-03-10 12:00:00+00', '--admin-token', 'create', 'credit', 'studio', '[{"to": "invoice-1", "field": "id"}, {"to": "$10", "field": "amount"}]', 11, false, 'added a credit to the account', 'create credits credited balance payment');
INSERT INTO public.audit OVERRIDING SYSTEM VALUE VALUES (46, '2026-03-10 12:00:00+00', '--admin-token', 'create', 'request', 'studio', '[{"to": "$5 more (projects quota, for every project)", "field": "asks"}]', 11, false, 'made a request for the account', 'create requested asked');
INSERT INTO public.audit OVERRIDING SYSTEM VALUE VALUES (47, '2026-03-10 12:00:00+00', '--admin-token', 'update', 'request', 'studio', '[{"to": "declined", "from": "pending", "field": "$5 more (projects quota, for every project)"}]', 11, false, 'declined a request of the account', 'update ');
INSERT INTO public.audit OVERRIDING SYSTEM VALUE VALUES (48, '2026-03-10 12:00:00+00', '--admin-token', 'update', 'account', 'insurer', '[{"to": "monthly = 2,000; monthly = 3,000 until 2026-03-15T00:00:00Z; monthly + 100 until 2026-04-01T00:00:00Z (top-up)", "from": "monthly = 2,000; monthly = 3,000 until 2026-03-15T00:00:00Z", "field": "overrides"}]', 14, false, 'added a top-up to the account', 'update top-ups topups topped up');
INSERT INTO public.audit OVERRIDING SYSTEM VALUE VALUES (49, '2026-03-10 12:00:00+00', '--admin-token', 'update', 'account', 'insurer', '[{"to": "monthly = 2,000; monthly = 3,000 until 2026-03-15T00:00:00Z; monthly + 100 until 2026-04-01T00:00:00Z (top-up); monthly + 100 until 2026-04-01T00:00:00Z (top-up)", "from": "monthly = 2,000; monthly = 3,000 until 2026-03-15T00:00:00Z; monthly + 100 until 2026-04-01T00:00:00Z (top-up)", "field": "overrides"}]', 14, false, 'added a top-up to the account', 'update top-ups topups topped up');
INSERT INTO public.audit OVERRIDING SYSTEM VALUE VALUES (50, '2026-03-10 12:00:00+00', '--admin-token', 'rotate', 'key', 'insurer/main', '[{"to": "blql", "from": "urer", "field": "hint"}, {"to": "2026-03-10T13:00:00Z", "field": "overlap_ends_at"}]', 14, false, 'rotated the key', 'rotate rotation');
INSERT INTO public.audit OVERRIDING SYSTEM VALUE VALUES (51, '2026-03-10 12:00:00+00', '--admin-token', 'rotate', 'key', 'insurer/main', '[{"to": "kref", "from": "blql", "field": "hint"}, {"to": "until 2026-03-10T13:00:00Z", "field": "older_secrets"}]', 14, false, 'rotated the key', 'rotate rotation');
INSERT INTO public.audit OVERRIDING SYSTEM VALUE VALUES (52, '2026-03-10 12:00:00+00', 'a check', 'create', 'account', 'acct-exjq46va3lpes3', '[{"to": "acct-exjq46va3lpes3", "field": "name"}, {"to": "cus_walk_in", "field": "external_id"}, {"to": "invoiced", "field": "plan"}, {"to": "UTC", "field": "time_zone"}]', 17, false, 'created the account', 'create new');
INSERT INTO public.audit OVERRIDING SYSTEM VALUE VALUES (60, '2026-03-10 12:00:00+00', 'single sign-on', 'create', 'operator', 'sam@example.com', '[{"to": "admin", "field": "role"}, {"to": "yes", "field": "role_from_group"}]', 0, false, 'created the operator', 'create new');
INSERT INTO public.audit OVERRIDING SYSTEM VALUE VALUES (61, '2026-03-10 12:00:00+00', 'sam@example.com', 'create', 'portal link', 'studio', 'null', 11, false, 'created the portal link', 'create new');
INSERT INTO public.audit OVERRIDING SYSTEM VALUE VALUES (64, '2026-03-10 12:00:00+00', 'token web-app', 'create', 'portal link', 'studio', 'null', 11, false, 'created the portal link', 'create new');
INSERT INTO public.audit OVERRIDING SYSTEM VALUE VALUES (53, '2026-03-10 12:00:00+00', '--admin-token', 'update', 'account', 'graduate', '[{"to": "2026-01-15", "field": "billing_anchor"}]', 16, false, 'updated the account', 'update changed edited');
INSERT INTO public.audit OVERRIDING SYSTEM VALUE VALUES (54, '2026-03-10 12:00:00+00', '--admin-token', 'update', 'account', 'bystander', '[{"to": "Asia/Tokyo", "from": "UTC", "field": "time_zone"}]', 6, false, 'updated the account', 'update changed edited');
INSERT INTO public.audit OVERRIDING SYSTEM VALUE VALUES (55, '2026-03-10 12:00:00+00', '--admin-token', 'create', 'network', '192.0.2.200/32', '[{"to": "block", "field": "action"}]', 0, false, 'blocked the network', 'create address');
INSERT INTO public.audit OVERRIDING SYSTEM VALUE VALUES (56, '2026-03-10 12:00:00+00', '--admin-token', 'delete', 'network', '192.0.2.200/32', '[{"from": "block", "field": "action"}]', 0, false, 'deleted the network', 'delete removed');
INSERT INTO public.audit OVERRIDING SYSTEM VALUE VALUES (57, '2026-03-10 12:00:00+00', '--admin-token', 'create', 'webhook', 'retired', '[{"to": "127.0.0.1:9", "field": "host"}, {"to": "a94bb7e8", "field": "url_sha256"}]', 0, false, 'created the webhook', 'create new');
INSERT INTO public.audit OVERRIDING SYSTEM VALUE VALUES (58, '2026-03-10 12:00:00+00', '--admin-token', 'update', 'webhook', 'retired', '[{"to": "yes", "field": "disabled"}]', 0, false, 'disabled the webhook', 'update ');
INSERT INTO public.audit OVERRIDING SYSTEM VALUE VALUES (59, '2026-03-10 12:00:00+00', '--admin-token', 'create', 'token', 'web-app', '[{"to": "provision", "field": "role"}, {"to": "xfre", "field": "hint"}, {"to": "2026-03-11T00:00:00Z", "field": "expires_at"}]', 0, false, 'created the token', 'create new');
INSERT INTO public.audit OVERRIDING SYSTEM VALUE VALUES (62, '2026-03-10 12:00:00+00', 'sam@example.com', 'create', 'portal link', 'studio', 'null', 11, false, 'created the portal link', 'create new');
INSERT INTO public.audit OVERRIDING SYSTEM VALUE VALUES (63, '2026-03-10 12:00:00+00', 'token web-app', 'create', 'portal link', 'studio', 'null', 11, false, 'created the portal link', 'create new');
INSERT INTO public.audit OVERRIDING SYSTEM VALUE VALUES (65, '2026-03-10 12:00:00+00', '--admin-token', 'create', 'operator', 'invited@example.com', '[{"to": "viewer", "field": "role"}]', 0, false, 'created the operator', 'create new');
INSERT INTO public.balances VALUES (1, 5000000, 1, 1, 5000000);
INSERT INTO public.balances VALUES (11, 10000000, 1, 1, 10000000);
INSERT INTO public.billing_labels VALUES (1, '2026-02-27 23:00:00+00', 'project', 'acme', 'tokens', 0, 0, 100);
INSERT INTO public.billing_labels VALUES (1, '2026-01-30 23:00:00+00', 'project', 'acme', '', 1, 0, 40);
INSERT INTO public.billing_labels VALUES (1, '2026-02-27 23:00:00+00', 'project', 'acme', '', 1, 0, 5);
INSERT INTO public.billing_labels VALUES (11, '2026-03-01 00:00:00+00', 'project', 'chat', 'tokens', 0, 0, 6000);
INSERT INTO public.billing_labels VALUES (11, '2026-03-01 00:00:00+00', 'model', 'wren', '', 2, 0, 2);
INSERT INTO public.billing_labels VALUES (11, '2026-03-01 00:00:00+00', 'model', 'wren', 'spend', 0, 0, 600000);
INSERT INTO public.billing_labels VALUES (11, '2026-03-01 00:00:00+00', 'model', 'wren', 'tokens', 0, 0, 6000);
INSERT INTO public.billing_labels VALUES (11, '2026-03-01 00:00:00+00', 'project', 'chat', '', 2, 0, 2);
INSERT INTO public.billing_labels VALUES (11, '2026-03-01 00:00:00+00', 'project', 'chat', 'spend', 0, 0, 600000);
INSERT INTO public.billing_totals VALUES (1, '2026-02-27 23:00:00+00', '2026-03-30 22:00:00+00', 4, 1, 25, NULL, '{"tokens": 1000}', '{"cost": 25, "units": {"tokens": 1000}, "allowed": 4, "confirmed": 4}', NULL);
INSERT INTO public.billing_totals VALUES (1, '2026-01-30 23:00:00+00', '2026-02-27 23:00:00+00', 1, 0, 40, NULL, NULL, '{"cost": 40, "allowed": 1, "confirmed": 1}', '{"end": "2026-02-27T23:00:00Z", "cost": 40, "plan": "every", "drawn": 0, "exact": true, "final": true, "plans": [{"to": "2026-02-27T23:00:00Z", "from": "2026-01-30T23:00:00Z", "plan": "every"}], "start": "2026-01-30T23:00:00Z", "units": {}, "quotas": [{"per": "account", "rule": "monthly", "used": 40, "limit": 10500}, {"per": "account", "rule": "tokens", "used": 0, "limit": 50001}], "account": "acme", "allowed": 1, "balance": 0, "refused": 0, "credited": 0, "currency": "USD", "time_zone": "Europe/Berlin", "uncertain": 0, "unconfirmed": 0, "display_name": "Acme Ltd", "uncertain_refusals": 0}');
INSERT INTO public.billing_totals VALUES (11, '2026-03-01 00:00:00+00', '2026-04-01 00:00:00+00', 2, 0, 2, NULL, '{"spend": 600000, "tokens": 6000}', '{"cost": 2, "units": {"spend": 600000, "tokens": 6000}, "allowed": 2, "confirmed": 2}', NULL);
INSERT INTO public.billing_totals VALUES (17, '2026-03-01 00:00:00+00', '2026-04-01 00:00:00+00', 1, 0, 1, NULL, '{"spend": 10000}', '{"cost": 1, "units": {"spend": 10000}, "allowed": 1, "confirmed": 1}', NULL);
INSERT INTO public.billing_totals VALUES (6, '2026-03-01 00:00:00+00', '2026-04-01 00:00:00+00', 1, 0, 1, 'UTC', NULL, '{"cost": 1, "allowed": 1, "confirmed": 1}', NULL);
INSERT INTO public.billing_totals VALUES (6, '2026-02-01 00:00:00+00', '2026-03-01 00:00:00+00', 0, 0, 0, 'UTC', NULL, '{}', '{"end": "2026-03-01T00:00:00Z", "cost": 0, "plan": "every", "exact": true, "final": true, "plans": [{"to": "2026-03-01T00:00:00Z", "from": "2026-02-01T00:00:00Z", "plan": "every"}], "start": "2026-02-01T00:00:00Z", "units": {}, "quotas": [{"per": "account", "rule": "monthly", "used": 0, "limit": 10000}, {"per": "account", "rule": "tokens", "used": 0, "limit": 50000}], "account": "bystander", "allowed": 0, "refused": 0, "time_zone": "UTC", "uncertain": 0, "unconfirmed": 0, "uncertain_refusals": 0}');
INSERT INTO public.billing_totals VALUES (14, '2026-03-01 00:00:00+00', '2026-04-01 00:00:00+00', 2, 0, 32, NULL, '{"spend": 20000}', '{"cost": 32, "units": {"spend": 20000}, "allowed": 2, "confirmed": 1}', NULL);
INSERT INTO public.credits VALUES (1, 1, 'acme-1', 5000000, 'For Acme', '2026-03-10 12:00:00+00', '--admin-token');
INSERT INTO public.credits VALUES (11, 1, 'invoice-1', 10000000, '', '2026-03-10 12:00:00+00', '--admin-token');
INSERT INTO public.deleted_plan_versions VALUES (3, '{"name": "formats", "costs": [{"cost": 2, "route": "/login.{format}"}], "max_keys": 10}', '2026-03-10 12:00:00+00', '2026-03-10 12:00:00+00');
INSERT INTO public.deletions VALUES (7, '', 8, 0, NULL);
INSERT INTO public.deletions VALUES (16, 'formats', 0, 0, NULL);
INSERT INTO public.deletions VALUES (31, '', 0, 0, '192.0.2.200/32');
INSERT INTO public.deliveries VALUES (1, 1, 'pending', '[{"at": "2026-03-10T12:00:00Z", "error": "the answer was 404 Not Found", "status_code": 404}]', '2026-03-10 12:00:05.562+00');
INSERT INTO public.deliveries VALUES (1, 2, 'pending', '[{"at": "2026-03-10T12:00:00Z", "error": "the answer was 404 Not Found", "status_code": 404}]', '2026-03-10 12:00:05.854+00');
INSERT INTO public.deliveries VALUES (1, 3, 'pending', '[{"at": "2026-03-10T12:00:00Z", "error": "the answer was 404 Not Found", "status_code": 404}]', '2026-03-10 12:00:05.227+00');
INSERT INTO public.deliveries VALUES (1, 4, 'pending', '[{"at": "2026-03-10T12:00:00Z", "error": "the answer was 404 Not Found", "status_code": 404}]', '2026-03-10 12:00:05.396+00');
INSERT INTO public.deliveries VALUES (1, 5, 'pending', '[{"at": "2026-03-10T12:00:00Z", "error": "the answer was 404 Not Found", "status_code": 404}]', '2026-03-10 12:00:05.034+00');
INSERT INTO public.denials VALUES (1, 5, 'the key may not be used from this address', 'key_restricted', '198.51.100.7', '2026-03-10 12:00:00+00');
INSERT INTO public.event_scans VALUES (true, '2026-03-10 12:00:00+00', '2026-03-10 12:00:00+00');
INSERT INTO public.events OVERRIDING SYSTEM VALUE VALUES (1, 'evt_9931c3b479b8433d8baee9a75694e6cf', 1, 'request.created', '2026-03-10 12:00:00+00', '{"request": {"id": 1, "rule": "monthly", "amount": 5000, "message": "Acme is growing"}, "summary": "Requested 5,000 more (monthly quota)"}', 'request 1', 0, '2026-03-10 12:00:00+00');
INSERT INTO public.events OVERRIDING SYSTEM VALUE VALUES (2, 'evt_c37206cc4ff743eb90d39a595e9d8ca1', 9, 'account.signed_up', '2026-03-10 12:00:00+00', '{"email": "newcomer@example.com", "summary": "Signed up for the plan every"}', 'signup', 0, '2026-03-10 12:00:00+00');
INSERT INTO public.events OVERRIDING SYSTEM VALUE VALUES (3, 'evt_ccfdff2683124e5c9dd0b3763f872bb9', 16, 'account.plan_changed', '2026-03-10 12:00:00+00', '{"plan": {"to": "invoiced", "from": "every", "scheduled": true}, "summary": "Moved from the plan every to invoiced"}', 'plan 18', 0, '2026-03-10 12:00:00+00');
INSERT INTO public.events OVERRIDING SYSTEM VALUE VALUES (4, 'evt_61f786030f9b4732a130335531982fd9', 11, 'request.created', '2026-03-10 12:00:00+00', '{"request": {"id": 2, "rule": "projects", "amount": 5000000}, "summary": "Requested $5 more (projects quota, for every project)"}', 'request 2', 0, '2026-03-10 12:00:00+00');
INSERT INTO public.events OVERRIDING SYSTEM VALUE VALUES (5, 'evt_47b5b92cdae64cfd87ed8af70664b8a9', 11, 'request.decided', '2026-03-10 12:00:00+00', '{"request": {"id": 2, "rule": "projects", "amount": 5000000, "status": "declined"}, "summary": "Request declined: $5 more (projects quota, for every project)"}', 'decision 2', 0, '2026-03-10 12:00:00+00');
INSERT INTO public.features VALUES ('key_sources', 'further places of a key (key_sources)', '2026-03-10 12:00:00+00');
INSERT INTO public.features VALUES ('cors_origins', 'calls from browsers (cors_origins)', '2026-03-10 12:00:00+00');
INSERT INTO public.features VALUES ('networks', 'a blocked or exempt network', '2026-03-10 12:00:00+00');
INSERT INTO public.features VALUES ('signup', 'a plan for sign-up (signup)', '2026-03-10 12:00:00+00');
INSERT INTO public.features VALUES ('key_restrictions', 'a key that is paused, or has routes, networks or origins', '2026-03-10 12:00:00+00');
INSERT INTO public.features VALUES ('money', 'money (prices, a prepaid balance, a credit or a spend_budget)', '2026-03-10 12:00:00+00');
INSERT INTO public.features VALUES ('partial_placeholders', 'a route with a placeholder for part of a segment, such as "/login.{format}"', '2026-03-10 12:00:00+00');
INSERT INTO public.features VALUES ('labels', 'labels (a rule''s "when" or "by", or a key''s "labels")', '2026-03-10 12:00:00+00');
INSERT INTO public.features VALUES ('upgrade_placeholders', '{account} or {external_id} in an upgrade_url', '2026-03-10 12:00:00+00');
INSERT INTO public.features VALUES ('overage', 'overage (a quota''s "included")', '2026-03-10 12:00:00+00');
INSERT INTO public.features VALUES ('default_plan', 'a default plan', '2026-03-10 12:00:00+00');
INSERT INTO public.features VALUES ('stacked_limits', 'more than one limit override of a rule', '2026-03-10 12:00:00+00');
INSERT INTO public.features VALUES ('next_plans', 'a scheduled change of plan (next_plan)', '2026-03-10 12:00:00+00');
INSERT INTO public.features VALUES ('separate_top_ups', 'more than one top-up of a quota in a period', '2026-03-10 12:00:00+00');
INSERT INTO public.features VALUES ('older_secrets', 'more than one old secret of a key', '2026-03-10 12:00:00+00');
INSERT INTO public.features VALUES ('disabled_webhooks', 'a disabled webhook', '2026-03-10 12:00:00+00');
INSERT INTO public.features VALUES ('token_limits', 'a token that expires, or has the role provision', '2026-03-10 12:00:00+00');
INSERT INTO public.features VALUES ('single_sign_on', 'single sign-on', '2026-03-10 12:00:00+00');
INSERT INTO public.former_overrides OVERRIDING SYSTEM VALUE VALUES (1, 1, '2026-03-10 12:00:00+00', '[{"rule": "monthly", "extra": 500, "expires_at": "2026-03-31T22:00:00Z"}]');
INSERT INTO public.former_overrides OVERRIDING SYSTEM VALUE VALUES (2, 14, '2026-03-10 12:00:00+00', '[{"rule": "monthly", "limit": 2000}, {"rule": "monthly", "limit": 3000, "expires_at": "2026-03-15T00:00:00Z"}]');
INSERT INTO public.former_overrides OVERRIDING SYSTEM VALUE VALUES (3, 14, '2026-03-10 12:00:00+00', '[{"rule": "monthly", "limit": 2000}, {"rule": "monthly", "limit": 3000, "expires_at": "2026-03-15T00:00:00Z"}, {"rule": "monthly", "extra": 100, "top_up": true, "expires_at": "2026-04-01T00:00:00Z"}]');
INSERT INTO public.idempotency_records VALUES ('\x64af6651bdc2df2372fa7add8816467d84cfab41e8c3bf79f51e08f08b522184', '\xacc147fc691ffc9b4e5a9dc0d7bce353a089b9932fa19f0598e835cb1d5a993f', '\xcaf5dc6be4122ec87ac40fd976b1fcf4229e0b62872531753cc2a0d5cce74135bd936141af7f1b610eee3a8b23cdac843508d3d3726fd4ba0c77a080fd39dfdfa42c00f4eff967ff399ded2af097c6456acbf28c40f403ba7a9408ad8282d980e59d52f932fd4dd19544f56718257ad4bbf1733de0aa14004164063bf3038f7066bc4ec75907226aa058ffa24b1dbf476a19da6037bff3f43ead277fff0f5c35b334f61619253497a29503dfd1abf5fb44f0a81d7d8549decf442ea629d63829be90c56e8d4dd26a66dfe4ee583999333eedb689ff0f15632135981be96cdc9ca10ff37e345ad8db4e9d76d250f6fd', '{1}', '2026-03-11 12:00:00+00');
INSERT INTO public.idempotency_records VALUES ('\xeed2f9adb795a70254068ad256cfcea4cc105db5fdb4ec041ea7555ed8e8faa1', '\xbc67109f685930453d5d3f2f94b6312beba42ced27a714aa952792dddf886d64', '\x8adc43ab24b925b257e463cb732f6183b023dbf539aae1dda0380a07a2a857313136bb1273e5cf13a892574b60cf7dc49ef19bfef6b7d722b989bc696e81d7a437220364e913d15c15738d73dcc9ee6f42c437f3147eb394d0b0c68a9f58b01c829fc2c53bf26e71d747ada17027f06c2c86b95c8ec5f4dd3a1748b283cf127755fd2638c9e02f99dc150bf613ad060352921659a8382b2a3ba099d3f5b4b0091b7e3ae75a4e81de12c64ac147426ad1abe49ef5de6a8cb3d43bdf9e80be76eff456ca19d18bdf000e4ed158351398d2122edbc73b125fb036a711c4d13169bf0888295e7125233f8c4072db107ede9dc23c855e79d633e6b5c374514519e6bd2e6c70839bc16716480f92abe957b55e89896b3aace1c48fc2e613517d0e688f9a38af2898ede41ec1c5f71cb8583278e3afd795e7f3a79d2d37ffa7b8f8e89ddb5bff5eb4babe977d8cec4921183fadeb3b73eec9ba', '{14}', '2026-03-11 12:00:00+00');
INSERT INTO public.incidents VALUES ('redis_replaced', '2026-02-20 12:00:00+00');
INSERT INTO public.incidents VALUES ('older_release', '1970-01-01 00:00:00+00');
INSERT INTO public.incidents VALUES ('redis_replaced', '2026-03-10 12:00:00+00');
INSERT INTO public.installation VALUES (true, 'ql:8ee30d:', '6f0d7e03-6557-451a-8718-de6da0af2284', 35, 17, false, '', '\x11a47fec8e6441bb9dda087b145d7566a43f09fe44374b90b143351f977b0883');
INSERT INTO public.keys VALUES (5, 1, 'web', '\xb4dfa44869bb4deabdcdccf83becfc1f23ce8dde37ae682edda5f1d3ca8a4adc', 'acme', NULL, NULL, '2026-02-20 12:00:00+00', NULL, NULL, NULL, 1, 'acme/web', NULL, NULL, NULL, NULL, false, '["GET /maps/*"]', '["192.0.2.0/24"]', '["https://acme.example"]');
INSERT INTO public.keys VALUES (2, 1, 'main', '\x8b340982704555aaafcd891b6216ad5bc9908b1cefa41ee28243a4b874e12920', 'acme', 2000, NULL, '2026-02-20 12:00:00+00', NULL, NULL, NULL, 1, 'acme/main', NULL, NULL, NULL, NULL, false, NULL, NULL, NULL);
INSERT INTO public.keys VALUES (7, 6, 'main', '\xcc4291c55f7b45085db01b4da565eac37f4acf8f1507a07673e652cf0a69e89a', 'nder', NULL, NULL, '2026-02-20 12:00:00+00', NULL, NULL, NULL, 1, 'bystander/main', NULL, NULL, NULL, NULL, false, NULL, NULL, NULL);
INSERT INTO public.keys VALUES (3, 1, 'rotated', '\x3684d6e588fd441d393804e4a50801a06933adabc5be84aa51bbc392d6358911', 'hveh', NULL, NULL, '2026-02-20 12:00:00+00', NULL, '\xea3062b132bb331a5a4f798adf5964b14702b340d6f36a083ca93bb57e812213', '2026-03-10 13:00:00+00', 3, 'acme/rotated', NULL, NULL, NULL, NULL, false, NULL, NULL, NULL);
INSERT INTO public.keys VALUES (4, 1, 'revoked', '\xe348aaf8380b3cef0b4116191d5c65e934d9e1eaa2e5d273d938abd67ea3baa5', 'acme', NULL, NULL, '2026-02-20 12:00:00+00', '2026-03-10 12:00:00+00', NULL, NULL, 4, 'acme/revoked', NULL, NULL, NULL, NULL, false, NULL, NULL, NULL);
INSERT INTO public.keys VALUES (10, 9, 'default', '\xedd0ca9e2328c4ac1bb93b21e311e972353948fa8aa982e774ef7ab7e0fe597d', '2iur', NULL, NULL, '2026-03-10 12:00:00+00', NULL, NULL, NULL, 14, 'acct-4rzbdrtwk3ewfr/default', NULL, NULL, NULL, NULL, false, NULL, NULL, NULL);
INSERT INTO public.keys VALUES (13, 11, 'paused', '\x4022a25c64c2498ab0171077cffa421551de7f77e8d232a8f12309692973b61e', 'udio', NULL, '2026-09-01 00:00:00+00', '2026-03-10 11:59:59+00', NULL, NULL, NULL, 17, 'studio/paused', NULL, NULL, NULL, NULL, true, NULL, NULL, NULL);
INSERT INTO public.keys VALUES (12, 11, 'chat', '\xf11dae74fd95d0af90d83ea1f35f5856f95c005eed7b643bbd69cdf37c869336', 'udio', NULL, NULL, '2026-03-10 11:59:59+00', NULL, NULL, NULL, 17, 'studio/chat', NULL, NULL, 20000000, '{"project": "chat"}', false, NULL, NULL, NULL);
INSERT INTO public.keys VALUES (15, 14, 'main', '\x82f375274ccec70a1713b45d3f4bd247e750f885c7920150ba37194b42b4fe31', 'kref', NULL, NULL, '2026-03-10 11:59:59+00', NULL, '\x1ccb106088817ecf0a6462d047a7f4a16b1a19fda04a052c36f040f0712d0ce1', '2026-03-10 13:00:00+00', 26, 'insurer/main', '[{"hash": "HdqqannNilCm+4SedR5J1yA9qmtyPJ1ewaD/8GhPWpU=", "expires_at": "2026-03-10T13:00:00Z"}]', '\x82f375274ccec70a1713b45d3f4bd247e750f885c7920150ba37194b42b4fe31', NULL, NULL, false, NULL, NULL, NULL);
INSERT INTO public.link_secrets VALUES ('\xb92a0f6a768def0b2bf1487fe1a3981fc48a18cf1c70d76f3dd279393f9c0429', '\xc4236c18e11bc52582766ffd2580ae86abf98ce512d0503d699975baa2f91cbe');
INSERT INTO public.link_secrets VALUES ('\xcceabeab5c5f6afd4db2c7bc21b4a57c0f779869f2e1825b3bec99092820d20f', '\xabf7f7bb03de7c6e9e96b779d4ae69eef388478fbe7de3b3ff14a9360a0e8cd5');
INSERT INTO public.link_secrets VALUES ('\x677cfdbe675f1f3ae1c83af1fe8f8a7099574dd1bac6bfc26def9c2a6dbaf3e0', '\xbd0964720c00c482d330a73289ebd4dd4d793908db14f659a2f1969b2624d0e7');
INSERT INTO public.links VALUES ('\x98d1f044fb201e3bde69a547b2cb798b6e05cd38834b92e91964dbaa10b6de93', 'portal', NULL, 1, '2026-03-10 12:15:00+00', NULL, NULL, NULL, NULL);
INSERT INTO public.links VALUES ('\xc4236c18e11bc52582766ffd2580ae86abf98ce512d0503d699975baa2f91cbe', 'colleague', NULL, 1, '2026-03-13 12:00:00+00', NULL, NULL, 'bob@acme.example', 'ann@acme.example');
INSERT INTO public.links VALUES ('\x74cfffeb3db132d5ec0d700f884af0824e03b2692e756668612c98cd278c1713', 'portal', NULL, 11, '2026-03-10 12:15:00+00', 3, NULL, NULL, NULL);
INSERT INTO public.links VALUES ('\x96658751f902a4fbc74bd341d50d49e13c446a45990c7cac41f0434bf28f0196', 'portal', NULL, 11, '2026-03-10 12:15:00+00', NULL, '\x780d6fb0927424dcf050d0ab47ec1ca29ccee9d97c64460ce74627aa9944439b', NULL, NULL);
INSERT INTO public.links VALUES ('\xabf7f7bb03de7c6e9e96b779d4ae69eef388478fbe7de3b3ff14a9360a0e8cd5', 'password', 4, NULL, '2026-03-13 12:00:00+00', NULL, NULL, NULL, NULL);
INSERT INTO public.links VALUES ('\xbd0964720c00c482d330a73289ebd4dd4d793908db14f659a2f1969b2624d0e7', 'sign-in', NULL, NULL, '2026-03-10 13:00:00+00', NULL, NULL, 'noah@studio.example', NULL);
INSERT INTO public.mail OVERRIDING SYSTEM VALUE VALUES (1, 'msg_9ddd2b96f3b7402d9f4071725442766c', 'admin@example.com', 'operator_invitation', NULL, NULL, NULL, '2026-03-10 12:00:00+00', 'failed', 'its link had expired, or been used or replaced', '[]', NULL, NULL);
INSERT INTO public.mail OVERRIDING SYSTEM VALUE VALUES (2, 'msg_78b524124ada4d598cc589e20ab84104', 'ann@acme.example', 'sign_in', NULL, NULL, NULL, '2026-03-10 12:00:00+00', 'delivered', '', '[{"at": "2026-03-10T12:00:00Z"}]', '2026-03-10 12:00:00+00', NULL);
INSERT INTO public.mail OVERRIDING SYSTEM VALUE VALUES (3, 'msg_ab3d6362b0e34ea7a25b9f9264713200', 'bob@acme.example', 'colleague_invitation', 1, NULL, '\xc4236c18e11bc52582766ffd2580ae86abf98ce512d0503d699975baa2f91cbe', '2026-03-10 12:00:00+00', 'delivered', '', '[{"at": "2026-03-10T12:00:00Z"}]', '2026-03-10 12:00:00+00', NULL);
INSERT INTO public.mail OVERRIDING SYSTEM VALUE VALUES (4, 'msg_b5e6edb14bf3489c905607a20e1cdd8c', 'newcomer@example.com', 'sign_up', NULL, NULL, NULL, '2026-03-10 12:00:00+00', 'delivered', '', '[{"at": "2026-03-10T12:00:00Z"}]', '2026-03-10 12:00:00+00', NULL);
INSERT INTO public.mail OVERRIDING SYSTEM VALUE VALUES (5, 'msg_68174b9b68584fda93cac58e45e62e46', 'noah@studio.example', 'event', 11, 5, NULL, '2026-03-10 12:00:00+00', 'delivered', '', '[{"at": "2026-03-10T12:00:00Z"}]', '2026-03-10 12:00:00+00', NULL);
INSERT INTO public.mail OVERRIDING SYSTEM VALUE VALUES (6, 'msg_fcd763bf13564661bd14d6c9db5588b8', 'invited@example.com', 'operator_invitation', NULL, NULL, '\xabf7f7bb03de7c6e9e96b779d4ae69eef388478fbe7de3b3ff14a9360a0e8cd5', '2026-03-10 12:00:00+00', 'delivered', '', '[{"at": "2026-03-10T12:00:00Z"}]', '2026-03-10 12:00:00+00', NULL);
INSERT INTO public.mail OVERRIDING SYSTEM VALUE VALUES (7, 'msg_dd1cbc4784b9497bb2b835c86df18ceb', 'noah@studio.example', 'sign_in', NULL, NULL, '\xbd0964720c00c482d330a73289ebd4dd4d793908db14f659a2f1969b2624d0e7', '2026-03-10 12:00:00+00', 'delivered', '', '[{"at": "2026-03-10T12:00:00Z"}]', '2026-03-10 12:00:00+00', NULL);
INSERT INTO public.networks OVERRIDING SYSTEM VALUE VALUES (1, '203.0.113.0/24', 'block', NULL, 'A scraper', '2026-02-20 12:00:00+00', 1);
INSERT INTO public.networks OVERRIDING SYSTEM VALUE VALUES (2, '192.0.2.99/32', 'exempt', '2026-06-01 00:00:00+00', '', '2026-03-10 11:59:59+00', 17);
INSERT INTO public.operators OVERRIDING SYSTEM VALUE VALUES (1, 'admin@example.com', 'admin', '$2a$04$eB9zOAZcq5qbKn.e0hy1A.m.MlE13OPwI8LPMYfylmf7EpEud7iXW', '2026-03-10 12:00:00+00', NULL, NULL, false);
INSERT INTO public.operators OVERRIDING SYSTEM VALUE VALUES (3, 'sam@example.com', 'admin', '', '2026-03-10 12:00:00+00', 'http://127.0.0.1:41389/oidc', 'id-of-sam', true);
INSERT INTO public.operators OVERRIDING SYSTEM VALUE VALUES (4, 'invited@example.com', 'viewer', '', '2026-03-10 12:00:00+00', NULL, NULL, false);
INSERT INTO public.pending_charges OVERRIDING SYSTEM VALUE VALUES (2, 14, 'infinity', '\x7b226d657465725f7265636f7264223a22653245364d5452394a57316c64475679222c226d657465725f63686172676573223a5b7b227374617274223a313737323332333230303030302c22656e64223a313737353030313630303030302c226174223a313737333134343030303030302c22666967757265223a22616c6c6f776564222c22616d6f756e74223a317d2c7b227374617274223a313737323332333230303030302c22656e64223a313737353030313630303030302c226174223a313737333134343030303030302c22666967757265223a22636f7374222c22616d6f756e74223a377d2c7b227374617274223a313737323332333230303030302c22656e64223a313737353030313630303030302c226174223a313737333134343030303030302c22666967757265223a22756e69743a7370656e64222c22756e6974223a227370656e64222c22616d6f756e74223a31303030307d2c7b227374617274223a313737323332333230303030302c22656e64223a313737353030313630303030302c226174223a313737333134343030303030302c22666967757265223a226163636f756e743a6d6f6e74686c79222c22616d6f756e74223a377d2c7b227374617274223a313737323332333230303030302c22656e64223a313737353030313630303030302c226174223a313737333134343030303030302c22666967757265223a22756e636f6e6669726d6564222c22616d6f756e74223a317d5d2c226964656d706f74656e6379223a7b227265636f7264223a22653245364d5452394a57316c644756794a58426c626d5270626d6336513031475231677952305a444d6a4e59535564484d6b314a5345557952564261547a553d222c226174223a313737333134343030303030302c2274746c223a363034383030303030307d7d');
INSERT INTO public.pending_charges OVERRIDING SYSTEM VALUE VALUES (3, 14, 'infinity', '\x7b2271756f746173223a5b7b2272756c65223a226d6f6e74686c79222c22706572696f64223a226d6f6e7468222c22706572223a226163636f756e74222c226c696d6974223a333230302c227265636f7264223a22653245364d545239222c22636f756e7465725f6964223a333734343638303736372c2277696e646f77223a323638323030303030302c227374617274223a313737323332333230303030302c22656e64223a313737353030313630303030302c22616d6f756e74223a377d5d2c226964656d706f74656e6379223a7b227265636f7264223a22653245364d5452394a58426c626d5270626d6336516c4e5256565a4e5446464b5544565a4e6c70595130525552544a594d3031424d30303d222c226174223a313737333134343030303030302c2274746c223a363034383030303030307d7d');
INSERT INTO public.plan_versions OVERRIDING SYSTEM VALUE VALUES ('every', 1, '{"name": "every", "costs": [{"cost": 5, "route": "POST /links"}], "rules": [{"per": "key", "mode": "enforce", "name": "fixed", "limit": 100, "counts": "cost", "window": "1h", "algorithm": "fixed_window", "on_failure": "open", "consistency": "exact"}, {"per": "key", "mode": "enforce", "name": "sliding", "limit": 100, "counts": "cost", "window": "1h", "algorithm": "sliding_window", "on_failure": "open", "consistency": "exact"}, {"per": "key", "mode": "enforce", "name": "log", "limit": 100, "counts": "cost", "window": "1h", "algorithm": "sliding_log", "on_failure": "open", "consistency": "exact"}, {"per": "key", "mode": "enforce", "name": "token", "burst": 100, "limit": 10, "counts": "cost", "window": "1h", "algorithm": "token_bucket", "on_failure": "open", "consistency": "exact"}, {"per": "key", "mode": "enforce", "name": "leaky", "limit": 100, "counts": "cost", "window": "1m", "algorithm": "leaky_bucket", "max_delay": "30s", "on_failure": "open", "consistency": "exact"}, {"per": "key", "mode": "enforce", "name": "slots", "limit": 2, "counts": "requests", "routes": ["/stream"], "algorithm": "concurrency", "on_failure": "open", "consistency": "exact"}, {"per": "key", "mode": "enforce", "name": "daily", "limit": 1000, "counts": "cost", "window": "day", "algorithm": "fixed_window", "on_failure": "open", "consistency": "exact"}, {"per": "account", "mode": "enforce", "name": "monthly", "limit": 10000, "counts": "cost", "window": "month", "algorithm": "fixed_window", "on_failure": "open", "consistency": "exact"}, {"per": "account", "mode": "enforce", "name": "tokens", "limit": 50000, "counts": "tokens", "window": "month", "algorithm": "fixed_window", "on_failure": "open", "consistency": "exact"}, {"per": "user", "mode": "enforce", "name": "person", "limit": 100, "counts": "cost", "window": "1h", "algorithm": "sliding_window", "on_failure": "open", "consistency": "exact"}, {"per": "ip", "mode": "enforce", "name": "address", "limit": 100, "counts": "cost", "window": "1h", "algorithm": "sliding_window", "on_failure": "open", "consistency": "exact"}, {"per": "key", "mode": "shadow", "name": "tried", "limit": 1, "counts": "cost", "window": "1h", "algorithm": "sliding_window", "on_failure": "open", "consistency": "exact"}, {"per": "key", "mode": "enforce", "name": "closed", "limit": 0, "counts": "cost", "routes": ["/closed"], "window": "1h", "algorithm": "sliding_window", "on_failure": "open", "consistency": "exact"}], "listed": true, "signup": true, "max_keys": 10}', '2026-02-20 12:00:00+00', '--admin-token', 1, true);
INSERT INTO public.plan_versions OVERRIDING SYSTEM VALUE VALUES ('public', 1, '{"name": "public", "rules": [{"per": "ip", "mode": "enforce", "name": "hour", "limit": 60, "counts": "cost", "window": "1h", "algorithm": "sliding_window", "on_failure": "open", "consistency": "exact"}], "max_keys": 10, "anonymous": true}', '2026-02-20 12:00:00+00', '--admin-token', 2, true);
INSERT INTO public.plan_versions OVERRIDING SYSTEM VALUE VALUES ('models', 1, '{"name": "models", "rules": [{"by": "model", "per": "account", "mode": "enforce", "name": "per-model", "limit": 10, "counts": "requests", "limits": {"wren": 200}, "window": "1h", "algorithm": "sliding_window", "on_failure": "open", "consistency": "exact"}, {"by": "project", "per": "account", "mode": "enforce", "name": "projects", "limit": 50000000, "counts": "spend", "window": "month", "algorithm": "fixed_window", "on_failure": "open", "consistency": "exact"}], "prices": [{"when": {"model": "wren"}, "per_million": {"tokens": 100000000}}, {"each": 10000}], "prepaid": true, "currency": "USD", "max_keys": 10, "upgrade_url": "https://snip.example/upgrade?customer={external_id}"}', '2026-03-10 11:59:59+00', '--admin-token', 4, true);
INSERT INTO public.plan_versions OVERRIDING SYSTEM VALUE VALUES ('invoiced', 1, '{"name": "invoiced", "rules": [{"per": "account", "mode": "enforce", "name": "monthly", "limit": 1000, "counts": "cost", "window": "month", "included": 100, "algorithm": "fixed_window", "on_failure": "open", "consistency": "exact"}], "prices": [{"each": 10000}], "default": true, "currency": "USD", "max_keys": 10}', '2026-03-10 11:59:59+00', '--admin-token', 5, true);
INSERT INTO public.plans VALUES ('every', 'every', 1, 1);
INSERT INTO public.plans VALUES ('public', 'public', 1, 1);
INSERT INTO public.plans VALUES ('models', 'models', 1, 17);
INSERT INTO public.plans VALUES ('invoiced', 'invoiced', 1, 17);
INSERT INTO public.quota_checkpoints VALUES (1, 0, '2026-02-27 23:00:00+00', 40, 0, 10500, '2026-02-20 12:00:00+00', 'monthly', 'month', 'account', false);
INSERT INTO public.quota_checkpoints VALUES (1, 0, '2026-03-30 22:00:00+00', 25, 0, 10500, '2026-03-10 12:00:00+00', 'monthly', 'month', 'account', false);
INSERT INTO public.quota_checkpoints VALUES (1, 0, '2026-03-30 22:00:00+00', 2200, 1000, 50000, '2026-03-10 12:00:00+00', 'tokens', 'month', 'account', false);
INSERT INTO public.quota_checkpoints VALUES (1, 2, '2026-02-27 23:00:00+00', 40, 0, 2000, '2026-02-20 12:00:00+00', 'key:budget', 'month', 'key', false);
INSERT INTO public.quota_checkpoints VALUES (1, 2, '2026-03-10 23:00:00+00', 25, 0, 1000, '2026-03-10 12:00:00+00', 'daily', 'day', 'key', false);
INSERT INTO public.quota_checkpoints VALUES (1, 2, '2026-03-30 22:00:00+00', 25, 0, 2000, '2026-03-10 12:00:00+00', 'key:budget', 'month', 'key', false);
INSERT INTO public.quota_checkpoints VALUES (6, 0, '2026-04-01 00:00:00+00', 1, 0, 10000, '2026-03-10 12:00:00+00', 'monthly', 'month', 'account', false);
INSERT INTO public.quota_checkpoints VALUES (6, 7, '2026-03-11 00:00:00+00', 1, 0, 1000, '2026-03-10 12:00:00+00', 'daily', 'day', 'key', false);
INSERT INTO public.quota_checkpoints VALUES (11, 0, '2026-04-01 00:00:00+00', 600000, 0, 80000000, '2026-03-10 12:00:00+00', 'projects project=chat', 'month', 'account money', false);
INSERT INTO public.quota_checkpoints VALUES (11, 0, '9999-01-01 00:00:00+00', 600000, 0, 10000000, '2026-03-10 12:00:00+00', 'account:balance', '', 'account', false);
INSERT INTO public.quota_checkpoints VALUES (11, 12, '2026-04-01 00:00:00+00', 600000, 0, 20000000, '2026-03-10 12:00:00+00', 'key:spend_budget', 'month', 'key money', false);
INSERT INTO public.quota_checkpoints VALUES (14, 0, '2026-04-01 00:00:00+00', 25, 0, 3000, '2026-03-10 12:00:00+00', 'monthly', 'month', 'account', false);
INSERT INTO public.quota_checkpoints VALUES (17, 0, '2026-04-01 00:00:00+00', 1, 0, 1000, '2026-03-10 12:00:00+00', 'monthly', 'month', 'account', false);
INSERT INTO public.quotaline_migrations VALUES (22, false);
INSERT INTO public.refusals OVERRIDING SYSTEM VALUE VALUES (1, 1, 2, '2026-03-10 12:00:00+00', 0, 'GET /closed', 'closed', '{"amounts": {}, "exceeded": {"limit": 0, "needed": 1, "description": "0 points an hour per key on /closed"}}', '');
INSERT INTO public.requests OVERRIDING SYSTEM VALUE VALUES (1, 1, '', 'monthly', 5000, 'Acme is growing', 'pending', '2026-03-10 12:00:00+00', NULL, 'every', '', '', '');
INSERT INTO public.requests OVERRIDING SYSTEM VALUE VALUES (2, 11, '', 'projects', 5000000, '', 'declined', '2026-03-10 12:00:00+00', '2026-03-10 12:00:00+00', 'models', 'spend', 'USD', 'project');
INSERT INTO public.retired_secrets VALUES ('\xea3062b132bb331a5a4f798adf5964b14702b340d6f36a083ca93bb57e812213', 3);
INSERT INTO public.retired_secrets VALUES ('\x1ddaaa6a79cd8a50a6fb849e751e49d7203daa6b723c9d5ec1a0fff0684f5a95', 15);
INSERT INTO public.retired_secrets VALUES ('\x1ccb106088817ecf0a6462d047a7f4a16b1a19fda04a052c36f040f0712d0ce1', 15);
INSERT INTO public.sessions VALUES ('\xbd3f448f323658e32e04f6a1fe43fdd16fc75747f37fa54eb69e3a0069cf134e', 'admin', 1, NULL, NULL, '2026-03-17 12:00:00+00', NULL, NULL, NULL, false);
INSERT INTO public.sessions VALUES ('\x00cf38f650642aa9a93a54e535fea31ad3337538654528fbe0e7a9cacbdf29ff', 'customer', NULL, 1, NULL, '2026-03-11 00:00:00+00', NULL, NULL, NULL, false);
INSERT INTO public.sessions VALUES ('\x0c20cb9d83cecb861b1ee0d086fe610ad3bb96c8e34c59dee75652fc28853f0b', 'customer', NULL, 1, NULL, '2026-03-11 00:00:00+00', NULL, NULL, 'ann@acme.example', false);
INSERT INTO public.sessions VALUES ('\xc8c350127d4c505004ede05512b4351fd2b820be48de5022e0bdef309946c335', 'customer', NULL, 9, NULL, '2026-03-11 00:00:00+00', NULL, NULL, 'newcomer@example.com', false);
INSERT INTO public.sessions VALUES ('\xc154feeb58b8e09b674d5dd6ab1db154f52218a999ba56a8b90c36021b6e8f1d', 'admin', 3, NULL, NULL, '2026-03-11 00:00:00+00', NULL, NULL, NULL, true);
INSERT INTO public.sessions VALUES ('\x52e0c110f2599fd411fa2592e6427f3d6c9b209609b642d908459b9a9221b364', 'customer', NULL, 11, NULL, '2026-03-11 00:00:00+00', 3, NULL, NULL, false);
INSERT INTO public.sessions VALUES ('\xa627512bbcd47fff87867cc88dd35dd28a90d27227d81cef40b7ee13a361cae1', 'customer', NULL, 11, NULL, '2026-03-11 00:00:00+00', NULL, '\x780d6fb0927424dcf050d0ab47ec1ca29ccee9d97c64460ce74627aa9944439b', NULL, false);
INSERT INTO public.sessions VALUES ('\x36c93378cd2e231410e1a601e283f6d9dfd95d79f36da116f0d16caf881beca4', 'key holder', NULL, 11, '\xf11dae74fd95d0af90d83ea1f35f5856f95c005eed7b643bbd69cdf37c869336', '2026-03-11 00:00:00+00', NULL, NULL, NULL, false);
INSERT INTO public.settings VALUES (true, 'Snip', '\x3c73766720786d6c6e733d22687474703a2f2f7777772e77332e6f72672f323030302f737667222f3e', '900fbe934249ad120004bd24adf66aad8817d89586273c0cc50e187bddebb601', '{80,100}', 50, 5, '{"GET /links/{code}"}', 17, 'USD', '{query:api_key}', '{https://app.example}', 'https://snip.example/terms', 'https://api.snip.example/links');
INSERT INTO public.shadow_refusals VALUES (1, '00:01:00', '2026-03-10 12:00:00+00', 3, 'every', 'tried', 3);
INSERT INTO public.shadow_refusals VALUES (1, '01:00:00', '2026-03-10 12:00:00+00', 3, 'every', 'tried', 3);
INSERT INTO public.shadow_refusals VALUES (1, '01:00:00', '2026-02-20 12:00:00+00', 1, 'every', 'tried', 1);
INSERT INTO public.shadow_refusals VALUES (1, '1 day', '2026-03-10 00:00:00+00', 4, 'every', 'tried', 4);
INSERT INTO public.shadow_refusals VALUES (1, '01:00:00', '2026-03-10 11:00:00+00', 1, 'every', 'tried', 1);
INSERT INTO public.shadow_refusals VALUES (1, '1 day', '2026-02-20 00:00:00+00', 1, 'every', 'tried', 1);
INSERT INTO public.shadow_refusals VALUES (1, '00:01:00', '2026-03-10 11:59:00+00', 1, 'every', 'tried', 1);
INSERT INTO public.shadow_tallies VALUES (1, '1 day', '2026-02-20 00:00:00+00', 1, 2048, 1);
INSERT INTO public.shadow_tallies VALUES (6, '01:00:00', '2026-03-10 12:00:00+00', 1, 0, 1);
INSERT INTO public.shadow_tallies VALUES (6, '00:01:00', '2026-03-10 12:00:00+00', 1, 0, 1);
INSERT INTO public.shadow_tallies VALUES (1, '1 day', '2026-03-10 00:00:00+00', 1, 2048, 4);
INSERT INTO public.shadow_tallies VALUES (6, '1 day', '2026-03-10 00:00:00+00', 1, 0, 1);
INSERT INTO public.shadow_tallies VALUES (1, '01:00:00', '2026-03-10 11:00:00+00', 1, 2048, 1);
INSERT INTO public.shadow_tallies VALUES (1, '00:01:00', '2026-03-10 12:00:00+00', 1, 2048, 3);
INSERT INTO public.shadow_tallies VALUES (1, '00:01:00', '2026-03-10 11:59:00+00', 1, 2048, 1);
INSERT INTO public.shadow_tallies VALUES (1, '01:00:00', '2026-03-10 12:00:00+00', 1, 2048, 3);
INSERT INTO public.shadow_tallies VALUES (1, '01:00:00', '2026-02-20 12:00:00+00', 1, 2048, 1);
INSERT INTO public.signups VALUES ('newcomer@example.com', 9);
INSERT INTO public.sweeps VALUES (8, '2026-03-10 12:01:00+00');
INSERT INTO public.sweeps VALUES (8, '2026-03-11 12:00:00+00');
INSERT INTO public.tokens VALUES ('\x90da09ae2f9efd4b3359a53920ca7565956ba75fba52eebd7fe60bf1f2886089', 'reader', 'viewer', 'nraa', '2026-03-10 12:00:00+00', NULL);
INSERT INTO public.tokens VALUES ('\x780d6fb0927424dcf050d0ab47ec1ca29ccee9d97c64460ce74627aa9944439b', 'web-app', 'provision', 'xfre', '2026-03-10 12:00:00+00', '2026-03-11 00:00:00+00');
INSERT INTO public.unsubscriptions VALUES (1, 'ann@acme.example');
INSERT INTO public.usage_callers VALUES (1, 2, '', '2026-03-09 23:00:00+00', 'address', '198.51.100.7', '2026-03-10 23:00:00+00', 4, 1, 25, '2026-03-10 12:00:00+00');
INSERT INTO public.usage_callers VALUES (1, 2, '', '2026-03-09 23:00:00+00', 'user', 'u42', '2026-03-10 23:00:00+00', 4, 1, 25, '2026-03-10 12:00:00+00');
INSERT INTO public.usage_callers VALUES (0, 0, 'public', '2026-03-10 00:00:00+00', 'address', '2001:db8::/64', '2026-03-11 00:00:00+00', 1, 0, 1, '2026-03-10 12:00:00+00');
INSERT INTO public.usage_days VALUES (0, 0, '2026-02-20 00:00:00+00', 1, 40, '', '', 1, 40);
INSERT INTO public.usage_days VALUES (6, 7, '2026-03-10 00:00:00+00', 1, 1, '', '', 1, 1);
INSERT INTO public.usage_days VALUES (1, 2, '2026-02-20 00:00:00+00', 1, 40, '', '', 1, 40);
INSERT INTO public.usage_days VALUES (0, 0, '2026-03-10 00:00:00+00', 1, 1, 'public', '', 1, 1);
INSERT INTO public.usage_days VALUES (0, 0, '2026-03-10 00:00:00+00', 1, 1, '', 'closed', 1, 1);
INSERT INTO public.usage_days VALUES (1, 2, '2026-03-10 00:00:00+00', 1, 1, '', 'closed', 1, 1);
INSERT INTO public.usage_days VALUES (1, 2, '2026-03-10 00:00:00+00', 4, 25, '', '', 3, 18);
INSERT INTO public.usage_days VALUES (11, 12, '2026-03-10 00:00:00+00', 2, 2, '', '', 2, 2);
INSERT INTO public.usage_days VALUES (17, 0, '2026-03-10 00:00:00+00', 1, 1, '', '', 1, 1);
INSERT INTO public.usage_days VALUES (14, 0, '2026-03-10 00:00:00+00', 2, 32, '', '', 2, 32);
INSERT INTO public.usage_days VALUES (0, 0, '2026-03-10 00:00:00+00', 11, 62, '', '', 10, 55);
INSERT INTO public.usage_details VALUES (0, 0, '', 3600, '2026-02-20 12:00:00+00', '', '', '', 'every', 1, 40);
INSERT INTO public.usage_details VALUES (1, 2, '', 3600, '2026-02-20 12:00:00+00', '', '', '', 'every', 1, 40);
INSERT INTO public.usage_details VALUES (0, 0, '', 86400, '2026-02-20 00:00:00+00', '', '', '', 'every', 1, 40);
INSERT INTO public.usage_details VALUES (1, 2, '', 86400, '2026-02-20 00:00:00+00', '', '', '', 'every', 1, 40);
INSERT INTO public.usage_flushes VALUES ('6ZSHQ35L6MIELY6FWA45EULRW5', 0, '2026-03-10 12:00:00+00');
INSERT INTO public.usage_flushes VALUES ('TH7JQF4U3567M2KUP7WIOMGFRH', 2, '2026-03-10 12:00:00+00');
INSERT INTO public.usage_hours VALUES (1, 2, '2026-03-10 12:00:00+00', 1, 1, '', 'closed', 1, 1);
INSERT INTO public.usage_hours VALUES (1, 2, '2026-02-20 12:00:00+00', 1, 40, '', '', 1, 40);
INSERT INTO public.usage_hours VALUES (0, 0, '2026-02-20 12:00:00+00', 1, 40, '', '', 1, 40);
INSERT INTO public.usage_hours VALUES (1, 2, '2026-03-10 12:00:00+00', 3, 18, '', '', 3, 18);
INSERT INTO public.usage_hours VALUES (0, 0, '2026-03-10 11:00:00+00', 1, 7, '', '', 1, 7);
INSERT INTO public.usage_hours VALUES (6, 7, '2026-03-10 12:00:00+00', 1, 1, '', '', 1, 1);
INSERT INTO public.usage_hours VALUES (0, 0, '2026-03-10 12:00:00+00', 1, 1, '', 'closed', 1, 1);
INSERT INTO public.usage_hours VALUES (1, 2, '2026-03-10 11:00:00+00', 1, 7, '', '', 1, 7);
INSERT INTO public.usage_hours VALUES (0, 0, '2026-03-10 12:00:00+00', 1, 1, 'public', '', 1, 1);
INSERT INTO public.usage_hours VALUES (11, 12, '2026-03-10 12:00:00+00', 2, 2, '', '', 2, 2);
INSERT INTO public.usage_hours VALUES (17, 0, '2026-03-10 12:00:00+00', 1, 1, '', '', 1, 1);
INSERT INTO public.usage_hours VALUES (14, 0, '2026-03-10 12:00:00+00', 2, 32, '', '', 2, 32);
INSERT INTO public.usage_hours VALUES (0, 0, '2026-03-10 12:00:00+00', 10, 55, '', '', 10, 55);
INSERT INTO public.usage_labels VALUES (0, 0, '', 3600, '2026-02-20 12:00:00+00', '', '', '', 'every', 1, 40, 'project', 'acme', '');
INSERT INTO public.usage_labels VALUES (1, 2, '', 3600, '2026-02-20 12:00:00+00', '', '', '', 'every', 1, 40, 'project', 'acme', '');
INSERT INTO public.usage_labels VALUES (0, 0, '', 86400, '2026-02-20 00:00:00+00', '', '', '', 'every', 1, 40, 'project', 'acme', '');
INSERT INTO public.usage_labels VALUES (1, 2, '', 86400, '2026-02-20 00:00:00+00', '', '', '', 'every', 1, 40, 'project', 'acme', '');
INSERT INTO public.usage_minutes VALUES (1, 2, '2026-03-10 12:00:00+00', 1, 1, '', 'closed');
INSERT INTO public.usage_minutes VALUES (1, 2, '2026-03-10 12:00:00+00', 3, 18, '', '');
INSERT INTO public.usage_minutes VALUES (6, 7, '2026-03-10 12:00:00+00', 1, 1, '', '');
INSERT INTO public.usage_minutes VALUES (1, 2, '2026-03-10 11:59:00+00', 1, 7, '', '');
INSERT INTO public.usage_minutes VALUES (0, 0, '2026-03-10 12:00:00+00', 1, 1, '', 'closed');
INSERT INTO public.usage_minutes VALUES (0, 0, '2026-03-10 11:59:00+00', 1, 7, '', '');
INSERT INTO public.usage_minutes VALUES (0, 0, '2026-03-10 12:00:00+00', 1, 1, 'public', '');
INSERT INTO public.usage_minutes VALUES (11, 12, '2026-03-10 12:00:00+00', 2, 2, '', '');
INSERT INTO public.usage_minutes VALUES (17, 0, '2026-03-10 12:00:00+00', 1, 1, '', '');
INSERT INTO public.usage_minutes VALUES (14, 0, '2026-03-10 12:00:00+00', 2, 32, '', '');
INSERT INTO public.usage_minutes VALUES (0, 0, '2026-03-10 12:00:00+00', 10, 55, '', '');
INSERT INTO public.usage_names VALUES (1, '', '2026-03-09 23:00:00+00', '{"labels": {"values": {"project": [595160272]}}, "endpoints": ["/closed", "/stream", "POST /links"]}');
INSERT INTO public.usage_names VALUES (11, '', '2026-03-10 00:00:00+00', '{"labels": {"values": {"model": [612269438], "project": [1126179908]}, "combinations": [1395985973]}, "endpoints": ["GET /links/{code}"]}');
INSERT INTO public.usage_recent VALUES (1, 2, '', 60, '2026-03-10 12:00:00+00', '2026-03-10 00:00:00+00', '', '', '', '', '', '', true, 'tokens', -3790492066094794192, 0, 0, '{1000}');
INSERT INTO public.usage_recent VALUES (0, 0, '', 60, '2026-03-10 12:00:00+00', '2026-03-10 00:00:00+00', '', '', '', '', '', '', true, 'tokens', -3790492066094794192, 0, 0, '{1000}');
INSERT INTO public.usage_recent VALUES (0, 0, 'public', 3600, '2026-03-10 12:00:00+00', '2026-03-10 00:00:00+00', '', '', 'public', '', '', '', true, '', -6939563903564495251, 1, 1, '{}');
INSERT INTO public.usage_recent VALUES (0, 0, '', 3600, '2026-03-10 12:00:00+00', '2026-03-10 00:00:00+00', '', '', 'public', '', '', '', true, '', -6939563903564495251, 1, 1, '{}');
INSERT INTO public.usage_recent VALUES (1, 2, '', 3600, '2026-03-10 11:00:00+00', '2026-03-10 00:00:00+00', '', '', 'every', '', '', '', true, '', -6939563903564495251, 1, 7, '{}');
INSERT INTO public.usage_recent VALUES (0, 0, '', 3600, '2026-03-10 11:00:00+00', '2026-03-10 00:00:00+00', '', '', 'every', '', '', '', true, '', -6939563903564495251, 1, 7, '{}');
INSERT INTO public.usage_recent VALUES (1, 2, '', 3600, '2026-03-10 12:00:00+00', '2026-03-10 00:00:00+00', '/closed', 'closed', 'every', '', '', '', true, '', -6939563903564495251, 1, 1, '{}');
INSERT INTO public.usage_recent VALUES (0, 0, '', 3600, '2026-03-10 12:00:00+00', '2026-03-10 00:00:00+00', '/closed', 'closed', 'every', '', '', '', true, '', -6939563903564495251, 1, 1, '{}');
INSERT INTO public.usage_recent VALUES (1, 2, '', 3600, '2026-03-10 12:00:00+00', '2026-03-10 00:00:00+00', '', '', 'every', '', '', '', true, '', -6939563903564495251, 1, 3, '{}');
INSERT INTO public.usage_recent VALUES (0, 0, '', 3600, '2026-03-10 12:00:00+00', '2026-03-10 00:00:00+00', '', '', 'every', '', '', '', true, '', -6939563903564495251, 2, 4, '{}');
INSERT INTO public.usage_recent VALUES (1, 2, '', 3600, '2026-03-10 12:00:00+00', '2026-03-10 00:00:00+00', '/stream', '', 'every', '', '', '', true, 'tokens', -3790492066094794192, 1, 10, '{900}');
INSERT INTO public.usage_recent VALUES (0, 0, '', 3600, '2026-03-10 12:00:00+00', '2026-03-10 00:00:00+00', '/stream', '', 'every', '', '', '', true, 'tokens', -3790492066094794192, 1, 10, '{900}');
INSERT INTO public.usage_recent VALUES (6, 7, '', 3600, '2026-03-10 12:00:00+00', '2026-03-10 00:00:00+00', '', '', 'every', '', '', '', true, '', -6939563903564495251, 1, 1, '{}');
INSERT INTO public.usage_recent VALUES (1, 2, '', 3600, '2026-03-10 12:00:00+00', '2026-03-10 00:00:00+00', 'POST /links', '', 'every', 'project', 'acme', '', true, 'tokens', -3790492066094794192, 1, 5, '{100}');
INSERT INTO public.usage_recent VALUES (0, 0, '', 3600, '2026-03-10 12:00:00+00', '2026-03-10 00:00:00+00', 'POST /links', '', 'every', 'project', 'acme', '', true, 'tokens', -3790492066094794192, 1, 5, '{100}');
INSERT INTO public.usage_recent VALUES (11, 12, '', 60, '2026-03-10 12:00:00+00', '2026-03-10 00:00:00+00', '', '', '', '', '', '', true, 'spend tokens', -5211470454720317597, 0, 0, '{600000,6000}');
INSERT INTO public.usage_recent VALUES (0, 0, '', 60, '2026-03-10 12:00:00+00', '2026-03-10 00:00:00+00', '', '', '', '', '', '', true, 'spend tokens', -5211470454720317597, 0, 0, '{600000,6000}');
INSERT INTO public.usage_recent VALUES (11, 12, '', 3600, '2026-03-10 12:00:00+00', '2026-03-10 00:00:00+00', 'GET /links/{code}', '', 'models', 'model', 'wren', '
project:chat', true, 'spend tokens', -5211470454720317597, 1, 1, '{100000,1000}');
INSERT INTO public.usage_recent VALUES (0, 0, '', 3600, '2026-03-10 12:00:00+00', '2026-03-10 00:00:00+00', 'GET /links/{code}', '', 'models', 'model', 'wren', '
project:chat', true, 'spend tokens', -5211470454720317597, 1, 1, '{100000,1000}');
INSERT INTO public.usage_recent VALUES (11, 12, '', 3600, '2026-03-10 12:00:00+00', '2026-03-10 00:00:00+00', 'GET /links/{code}', '', 'models', 'project', 'chat', '
model:wren', false, 'spend tokens', -5211470454720317597, 1, 1, '{100000,1000}');
INSERT INTO public.usage_recent VALUES (0, 0, '', 3600, '2026-03-10 12:00:00+00', '2026-03-10 00:00:00+00', 'GET /links/{code}', '', 'models', 'project', 'chat', '
model:wren', false, 'spend tokens', -5211470454720317597, 1, 1, '{100000,1000}');
INSERT INTO public.usage_recent VALUES (11, 12, '', 3600, '2026-03-10 12:00:00+00', '2026-03-10 00:00:00+00', '', '', 'models', 'model', 'wren', '
project:chat', true, 'spend tokens', -5211470454720317597, 1, 1, '{500000,5000}');
INSERT INTO public.usage_recent VALUES (0, 0, '', 3600, '2026-03-10 12:00:00+00', '2026-03-10 00:00:00+00', '', '', 'models', 'model', 'wren', '
project:chat', true, 'spend tokens', -5211470454720317597, 1, 1, '{500000,5000}');
INSERT INTO public.usage_recent VALUES (11, 12, '', 3600, '2026-03-10 12:00:00+00', '2026-03-10 00:00:00+00', '', '', 'models', 'project', 'chat', '
model:wren', false, 'spend tokens', -5211470454720317597, 1, 1, '{500000,5000}');
INSERT INTO public.usage_recent VALUES (0, 0, '', 3600, '2026-03-10 12:00:00+00', '2026-03-10 00:00:00+00', '', '', 'models', 'project', 'chat', '
model:wren', false, 'spend tokens', -5211470454720317597, 1, 1, '{500000,5000}');
INSERT INTO public.usage_recent VALUES (17, 0, '', 60, '2026-03-10 12:00:00+00', '2026-03-10 00:00:00+00', '', '', '', '', '', '', true, 'spend', -6573995433257358839, 0, 0, '{10000}');
INSERT INTO public.usage_recent VALUES (17, 0, '', 3600, '2026-03-10 12:00:00+00', '2026-03-10 00:00:00+00', '', '', 'invoiced', '', '', '', true, 'spend', -6573995433257358839, 1, 1, '{10000}');
INSERT INTO public.usage_recent VALUES (14, 0, '', 60, '2026-03-10 12:00:00+00', '2026-03-10 00:00:00+00', '', '', '', '', '', '', true, 'spend', -6573995433257358839, 0, 0, '{20000}');
INSERT INTO public.usage_recent VALUES (0, 0, '', 60, '2026-03-10 12:00:00+00', '2026-03-10 00:00:00+00', '', '', '', '', '', '', true, 'spend', -6573995433257358839, 0, 0, '{30000}');
INSERT INTO public.usage_recent VALUES (14, 0, '', 3600, '2026-03-10 12:00:00+00', '2026-03-10 00:00:00+00', '', '', 'invoiced', '', '', '', true, 'spend', -6573995433257358839, 2, 32, '{20000}');
INSERT INTO public.usage_recent VALUES (0, 0, '', 3600, '2026-03-10 12:00:00+00', '2026-03-10 00:00:00+00', '', '', 'invoiced', '', '', '', true, 'spend', -6573995433257358839, 3, 33, '{30000}');
INSERT INTO public.webhooks OVERRIDING SYSTEM VALUE VALUES (1, 'desk', 'http://127.0.0.1:33171/hook', 'whsec_RFwX35sZ2NAhS4gucEG0MjkMrmauLzPH4pY/Dq2Sz9A=', '2026-03-10 12:00:00+00', false, NULL);
INSERT INTO public.webhooks OVERRIDING SYSTEM VALUE VALUES (2, 'retired', 'http://127.0.0.1:9/hook', 'whsec_VVKwF/DQAppxzbBhc2aEGcYAoqkk6HhyRa79p/br0Ck=', '2026-03-10 12:00:00+00', true, NULL);
SELECT pg_catalog.setval('public.audit_id_seq', 65, true);
SELECT pg_catalog.setval('public.events_id_seq', 5, true);
SELECT pg_catalog.setval('public.former_overrides_id_seq', 3, true);
SELECT pg_catalog.setval('public.mail_id_seq', 7, true);
SELECT pg_catalog.setval('public.networks_id_seq', 3, true);
SELECT pg_catalog.setval('public.operators_id_seq', 4, true);
SELECT pg_catalog.setval('public.pending_charges_id_seq', 3, true);
SELECT pg_catalog.setval('public.plan_versions_id_seq', 5, true);
SELECT pg_catalog.setval('public.refusals_id_seq', 1, true);
SELECT pg_catalog.setval('public.requests_id_seq', 2, true);
SELECT pg_catalog.setval('public.usage_batches_id_seq', 4, true);
SELECT pg_catalog.setval('public.webhooks_id_seq', 2, true);
ALTER TABLE ONLY public.accounts
    ADD CONSTRAINT accounts_external_id_key UNIQUE (external_id) DEFERRABLE INITIALLY DEFERRED;
ALTER TABLE ONLY public.accounts
    ADD CONSTRAINT accounts_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.audit
    ADD CONSTRAINT audit_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.balances
    ADD CONSTRAINT balances_pkey PRIMARY KEY (account_id);
ALTER TABLE ONLY public.billing_labels
    ADD CONSTRAINT billing_labels_pkey PRIMARY KEY (account_id, starts_at, name, value, unit);
ALTER TABLE ONLY public.billing_totals
    ADD CONSTRAINT billing_totals_pkey PRIMARY KEY (account_id, starts_at);
ALTER TABLE ONLY public.credits
    ADD CONSTRAINT credits_account_id_id_key UNIQUE (account_id, id);
ALTER TABLE ONLY public.credits
    ADD CONSTRAINT credits_pkey PRIMARY KEY (account_id, number);
ALTER TABLE ONLY public.deleted_plan_versions
    ADD CONSTRAINT deleted_plan_versions_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.deliveries
    ADD CONSTRAINT deliveries_pkey PRIMARY KEY (webhook_id, event_id);
ALTER TABLE ONLY public.denials
    ADD CONSTRAINT denials_pkey PRIMARY KEY (account_id, key_id, cause);
ALTER TABLE ONLY public.event_scans
    ADD CONSTRAINT event_scans_pkey PRIMARY KEY (single);
ALTER TABLE ONLY public.events
    ADD CONSTRAINT events_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.features
    ADD CONSTRAINT features_pkey PRIMARY KEY (name);
ALTER TABLE ONLY public.former_overrides
    ADD CONSTRAINT former_overrides_pkey PRIMARY KEY (account_id, id);
ALTER TABLE ONLY public.idempotency_records
    ADD CONSTRAINT idempotency_records_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.incidents
    ADD CONSTRAINT incidents_pkey PRIMARY KEY (kind, at);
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
ALTER TABLE ONLY public.link_secrets
    ADD CONSTRAINT link_secrets_pkey PRIMARY KEY (hash);
ALTER TABLE ONLY public.links
    ADD CONSTRAINT links_pkey PRIMARY KEY (hash);
ALTER TABLE ONLY public.mail
    ADD CONSTRAINT mail_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.networks
    ADD CONSTRAINT networks_cidr_key UNIQUE (cidr);
ALTER TABLE ONLY public.networks
    ADD CONSTRAINT networks_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.operators
    ADD CONSTRAINT operators_email_key UNIQUE (email);
ALTER TABLE ONLY public.operators
    ADD CONSTRAINT operators_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.operators
    ADD CONSTRAINT operators_sso_issuer_sso_subject_key UNIQUE (sso_issuer, sso_subject);
ALTER TABLE ONLY public.pending_charges
    ADD CONSTRAINT pending_charges_pkey PRIMARY KEY (id);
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
ALTER TABLE ONLY public.shadow_tallies
    ADD CONSTRAINT shadow_tallies_pkey PRIMARY KEY (account_id, grain, start, version_id, refused_by);
ALTER TABLE ONLY public.signups
    ADD CONSTRAINT signups_account_id_key UNIQUE (account_id);
ALTER TABLE ONLY public.signups
    ADD CONSTRAINT signups_pkey PRIMARY KEY (email);
ALTER TABLE ONLY public.sweeps
    ADD CONSTRAINT sweeps_pkey PRIMARY KEY (due_at, account_id);
ALTER TABLE ONLY public.tokens
    ADD CONSTRAINT tokens_pkey PRIMARY KEY (hash);
ALTER TABLE ONLY public.unsubscriptions
    ADD CONSTRAINT unsubscriptions_pkey PRIMARY KEY (account_id, email);
ALTER TABLE ONLY public.usage_batches
    ADD CONSTRAINT usage_batches_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.usage_callers
    ADD CONSTRAINT usage_callers_pkey PRIMARY KEY (account_id, plan_id, day, kind, key_id, name);
ALTER TABLE ONLY public.usage_days
    ADD CONSTRAINT usage_days_pkey PRIMARY KEY (account_id, key_id, plan_id, start, rule);
ALTER TABLE ONLY public.usage_details
    ADD CONSTRAINT usage_details_pkey PRIMARY KEY (account_id, plan_id, grain, start, key_id, endpoint, rule, unit, plan);
ALTER TABLE ONLY public.usage_flushes
    ADD CONSTRAINT usage_flushes_pkey PRIMARY KEY (writer);
ALTER TABLE ONLY public.usage_hours
    ADD CONSTRAINT usage_hours_pkey PRIMARY KEY (account_id, key_id, plan_id, start, rule);
ALTER TABLE ONLY public.usage_labels
    ADD CONSTRAINT usage_labels_pkey PRIMARY KEY (account_id, plan_id, grain, start, name, key_id, value, other_labels, endpoint, rule, unit, plan);
ALTER TABLE ONLY public.usage_minutes
    ADD CONSTRAINT usage_minutes_pkey PRIMARY KEY (account_id, key_id, plan_id, start, rule);
ALTER TABLE ONLY public.usage_names
    ADD CONSTRAINT usage_names_pkey PRIMARY KEY (account_id, plan_id, day);
ALTER TABLE ONLY public.usage_recent
    ADD CONSTRAINT usage_recent_pkey PRIMARY KEY (account_id, plan_id, grain, key_id, start, day, name, value, other_labels, endpoint, rule, plan, units_hash);
ALTER TABLE ONLY public.webhooks
    ADD CONSTRAINT webhooks_pkey PRIMARY KEY (id);
CREATE INDEX accounts_emails_idx ON public.accounts USING gin (emails) WHERE (emails IS NOT NULL);
CREATE UNIQUE INDEX accounts_lower_idx ON public.accounts USING btree (lower(name));
CREATE INDEX accounts_next_plan_at_id_idx ON public.accounts USING btree (next_plan_at, id) WHERE (next_plan_at IS NOT NULL);
CREATE INDEX accounts_plan_id_idx ON public.accounts USING btree (plan_id);
CREATE INDEX accounts_revision_idx ON public.accounts USING btree (revision);
CREATE INDEX audit_account_id_at_idx ON public.audit USING btree (account_id, at) WHERE ((kind = 'account'::text) AND (action = 'update'::text) AND (fields @> '[{"field": "plan"}]'::jsonb));
CREATE INDEX audit_account_id_idx ON public.audit USING btree (account_id);
CREATE INDEX audit_id_idx ON public.audit USING btree (id) WHERE (summary IS NULL);
CREATE INDEX balances_account_id_idx ON public.balances USING btree (account_id) WHERE (sent < credits);
CREATE INDEX billing_labels_name_idx ON public.billing_labels USING btree (name);
CREATE INDEX billing_totals_ends_at_idx ON public.billing_totals USING btree (ends_at);
CREATE INDEX deletions_revision_idx ON public.deletions USING btree (revision);
CREATE INDEX deliveries_event_id_idx ON public.deliveries USING btree (event_id);
CREATE INDEX deliveries_webhook_id_due_at_event_id_idx ON public.deliveries USING btree (webhook_id, due_at, event_id) WHERE (due_at IS NOT NULL);
CREATE INDEX deliveries_webhook_id_expr_event_id_idx ON public.deliveries USING btree (webhook_id, (((attempts -> '-1'::integer) ->> 'at'::text)) COLLATE "C", event_id) WHERE (attempts <> '[]'::jsonb);
CREATE INDEX events_account_id_id_idx ON public.events USING btree (account_id, id);
CREATE INDEX events_account_id_topic_lasts_until_idx ON public.events USING btree (account_id, topic, lasts_until);
CREATE INDEX events_lasts_until_idx ON public.events USING btree (lasts_until);
CREATE INDEX idempotency_records_expires_at_idx ON public.idempotency_records USING btree (expires_at);
CREATE UNIQUE INDEX keys_account_id_lower_idx ON public.keys USING btree (account_id, lower(name));
CREATE INDEX keys_expires_at_idx ON public.keys USING btree (expires_at) WHERE (expires_at IS NOT NULL);
CREATE INDEX keys_path_id_hint_idx ON public.keys USING btree (path) INCLUDE (id, hint);
CREATE INDEX keys_revision_idx ON public.keys USING btree (revision);
CREATE INDEX link_secrets_link_hash_idx ON public.link_secrets USING btree (link_hash);
CREATE INDEX links_account_id_idx ON public.links USING btree (account_id);
CREATE INDEX mail_account_id_idx ON public.mail USING btree (account_id);
CREATE INDEX mail_attempted_at_id_idx ON public.mail USING btree (attempted_at, id) WHERE (attempted_at IS NOT NULL);
CREATE INDEX mail_event_id_idx ON public.mail USING btree (event_id);
CREATE INDEX mail_expr_due_at_id_idx ON public.mail USING btree (((kind = 'event'::text)), due_at, id) WHERE (due_at IS NOT NULL);
CREATE INDEX mail_link_hash_idx ON public.mail USING btree (link_hash);
CREATE INDEX mail_recipient_attempted_at_idx ON public.mail USING btree (recipient, attempted_at);
CREATE INDEX networks_expires_at_idx ON public.networks USING btree (expires_at) WHERE (expires_at IS NOT NULL);
CREATE INDEX networks_revision_idx ON public.networks USING btree (revision);
CREATE INDEX pending_charges_account_id_idx ON public.pending_charges USING btree (account_id);
CREATE INDEX pending_charges_due_at_idx ON public.pending_charges USING btree (due_at);
CREATE INDEX quota_checkpoints_ends_at_idx ON public.quota_checkpoints USING btree (ends_at);
CREATE INDEX refusals_account_id_at_idx ON public.refusals USING btree (account_id, at);
CREATE INDEX refusals_account_id_key_id_idx ON public.refusals USING btree (account_id, key_id);
CREATE INDEX requests_account_id_idx ON public.requests USING btree (account_id);
CREATE INDEX requests_id_idx ON public.requests USING btree (id) WHERE (status = 'pending'::text);
CREATE INDEX retired_secrets_key_id_idx ON public.retired_secrets USING btree (key_id);
CREATE INDEX sessions_account_id_idx ON public.sessions USING btree (account_id);
CREATE INDEX shadow_refusals_plan_id_grain_start_idx ON public.shadow_refusals USING btree (plan_id, grain, start);
CREATE INDEX shadow_tallies_version_id_grain_start_idx ON public.shadow_tallies USING btree (version_id, grain, start) WHERE (refused_by <> 0);
CREATE UNIQUE INDEX tokens_lower_idx ON public.tokens USING btree (lower(name));
CREATE INDEX usage_callers_day_end_kind_idx ON public.usage_callers USING btree (day_end, kind);
CREATE INDEX usage_days_start_idx ON public.usage_days USING btree (start);
CREATE INDEX usage_days_start_idx1 ON public.usage_days USING btree (start) WHERE (rule <> ''::text);
CREATE INDEX usage_details_account_id_plan_id_grain_start_idx ON public.usage_details USING btree (account_id, plan_id, grain, start) WHERE (unit <> ''::text);
CREATE INDEX usage_details_grain_start_idx ON public.usage_details USING btree (grain, start);
CREATE INDEX usage_details_key_id_grain_start_idx ON public.usage_details USING btree (key_id, grain, start) WHERE (key_id <> 0);
CREATE INDEX usage_hours_start_idx ON public.usage_hours USING btree (start);
CREATE INDEX usage_labels_grain_start_idx ON public.usage_labels USING btree (grain, start);
CREATE INDEX usage_labels_key_id_grain_start_idx ON public.usage_labels USING btree (key_id, grain, start) WHERE (key_id <> 0);
CREATE INDEX usage_minutes_start_idx ON public.usage_minutes USING btree (start);
CREATE INDEX usage_recent_grain_start_account_id_idx ON public.usage_recent USING btree (grain, start, account_id);
CREATE INDEX usage_recent_key_id_idx ON public.usage_recent USING btree (key_id) WHERE (key_id <> 0);
CREATE UNIQUE INDEX webhooks_lower_idx ON public.webhooks USING btree (lower(name));
CREATE TRIGGER erase_audit_summary BEFORE UPDATE OF fields ON public.audit FOR EACH ROW EXECUTE FUNCTION public.erase_audit_summary();
CREATE TRIGGER erase_idempotent_answers AFTER DELETE ON public.accounts REFERENCING OLD TABLE AS deleted FOR EACH STATEMENT EXECUTE FUNCTION public.erase_idempotent_answers();
CREATE TRIGGER erase_recent_usage AFTER DELETE ON public.accounts REFERENCING OLD TABLE AS deleted FOR EACH STATEMENT EXECUTE FUNCTION public.erase_recent_usage();
CREATE TRIGGER erase_shadow_tallies AFTER DELETE ON public.accounts REFERENCING OLD TABLE AS deleted FOR EACH STATEMENT EXECUTE FUNCTION public.erase_shadow_tallies();
CREATE TRIGGER erase_usage_details AFTER DELETE ON public.accounts REFERENCING OLD TABLE AS deleted FOR EACH STATEMENT EXECUTE FUNCTION public.erase_usage_details();
CREATE TRIGGER erase_usage_labels AFTER DELETE ON public.accounts REFERENCING OLD TABLE AS deleted FOR EACH STATEMENT EXECUTE FUNCTION public.erase_usage_labels();
ALTER TABLE ONLY public.accounts
    ADD CONSTRAINT accounts_plan_id_fkey FOREIGN KEY (plan_id) REFERENCES public.plans(id);
ALTER TABLE ONLY public.balances
    ADD CONSTRAINT balances_account_id_fkey FOREIGN KEY (account_id) REFERENCES public.accounts(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.credits
    ADD CONSTRAINT credits_account_id_fkey FOREIGN KEY (account_id) REFERENCES public.accounts(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.deliveries
    ADD CONSTRAINT deliveries_event_id_fkey FOREIGN KEY (event_id) REFERENCES public.events(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.deliveries
    ADD CONSTRAINT deliveries_webhook_id_fkey FOREIGN KEY (webhook_id) REFERENCES public.webhooks(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.events
    ADD CONSTRAINT events_account_id_fkey FOREIGN KEY (account_id) REFERENCES public.accounts(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.former_overrides
    ADD CONSTRAINT former_overrides_account_id_fkey FOREIGN KEY (account_id) REFERENCES public.accounts(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.keys
    ADD CONSTRAINT keys_account_id_fkey FOREIGN KEY (account_id) REFERENCES public.accounts(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.link_secrets
    ADD CONSTRAINT link_secrets_link_hash_fkey FOREIGN KEY (link_hash) REFERENCES public.links(hash) ON DELETE CASCADE;
ALTER TABLE ONLY public.links
    ADD CONSTRAINT links_account_id_fkey FOREIGN KEY (account_id) REFERENCES public.accounts(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.links
    ADD CONSTRAINT links_issuer_operator_id_fkey FOREIGN KEY (issuer_operator_id) REFERENCES public.operators(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.links
    ADD CONSTRAINT links_issuer_token_hash_fkey FOREIGN KEY (issuer_token_hash) REFERENCES public.tokens(hash) ON DELETE CASCADE;
ALTER TABLE ONLY public.links
    ADD CONSTRAINT links_operator_id_fkey FOREIGN KEY (operator_id) REFERENCES public.operators(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.mail
    ADD CONSTRAINT mail_account_id_fkey FOREIGN KEY (account_id) REFERENCES public.accounts(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.mail
    ADD CONSTRAINT mail_event_id_fkey FOREIGN KEY (event_id) REFERENCES public.events(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.mail
    ADD CONSTRAINT mail_link_hash_fkey FOREIGN KEY (link_hash) REFERENCES public.links(hash) ON DELETE SET NULL;
ALTER TABLE ONLY public.pending_charges
    ADD CONSTRAINT pending_charges_account_id_fkey FOREIGN KEY (account_id) REFERENCES public.accounts(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.plan_versions
    ADD CONSTRAINT plan_versions_plan_id_fkey FOREIGN KEY (plan_id) REFERENCES public.plans(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.requests
    ADD CONSTRAINT requests_account_id_fkey FOREIGN KEY (account_id) REFERENCES public.accounts(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.retired_secrets
    ADD CONSTRAINT retired_secrets_key_id_fkey FOREIGN KEY (key_id) REFERENCES public.keys(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.sessions
    ADD CONSTRAINT sessions_account_id_fkey FOREIGN KEY (account_id) REFERENCES public.accounts(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.sessions
    ADD CONSTRAINT sessions_issuer_operator_id_fkey FOREIGN KEY (issuer_operator_id) REFERENCES public.operators(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.sessions
    ADD CONSTRAINT sessions_issuer_token_hash_fkey FOREIGN KEY (issuer_token_hash) REFERENCES public.tokens(hash) ON DELETE CASCADE;
ALTER TABLE ONLY public.sessions
    ADD CONSTRAINT sessions_operator_id_fkey FOREIGN KEY (operator_id) REFERENCES public.operators(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.signups
    ADD CONSTRAINT signups_account_id_fkey FOREIGN KEY (account_id) REFERENCES public.accounts(id) ON DELETE CASCADE DEFERRABLE INITIALLY DEFERRED;
ALTER TABLE ONLY public.unsubscriptions
    ADD CONSTRAINT unsubscriptions_account_id_fkey FOREIGN KEY (account_id) REFERENCES public.accounts(id) ON DELETE CASCADE;
