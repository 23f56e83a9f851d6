-- What the LLM cost in each conversation, and how often it failed.

ALTER TABLE turns ADD llm_failure text NOT NULL DEFAULT '';
CREATE INDEX turns_llm_failed ON turns (tenant, at) WHERE llm_failure <> '';

ALTER TABLE digests
    ADD llm_turns integer NOT NULL DEFAULT 0,
    ADD fell_back integer NOT NULL DEFAULT 0,
    ADD tokens bigint NOT NULL DEFAULT 0,
    ADD discarded_tokens bigint NOT NULL DEFAULT 0,
    -- Null where no prices were set.
    ADD cost double precision;

-- A turn's usage grows when requests are thrown away after it, so this adds the difference.
CREATE FUNCTION digest_usage() RETURNS trigger LANGUAGE plpgsql AS $$
DECLARE
    more jsonb := (
        SELECT jsonb_object_agg(key, value::numeric - coalesce((OLD.usage ->> key)::numeric, 0))
        FROM jsonb_each_text(NEW.usage)
    );
BEGIN
    UPDATE sameline.digests SET
        llm_turns = llm_turns + (TG_OP = 'INSERT' AND NEW.usage ? 'fell_back')::integer,
        fell_back = fell_back + coalesce((more ->> 'fell_back')::numeric, 0),
        tokens = tokens + coalesce((more ->> 'input_tokens')::numeric + (more ->> 'output_tokens')::numeric, 0),
        discarded_tokens = discarded_tokens + coalesce((more ->> 'discarded_tokens')::numeric, 0),
        cost = coalesce(coalesce(cost, 0) + (more ->> 'cost')::double precision, cost)
    WHERE (tenant, conversation_id) = (NEW.tenant, NEW.conversation_id);
    RETURN NULL;
END $$;
CREATE TRIGGER digest_usage AFTER INSERT OR UPDATE OF usage ON turns FOR EACH ROW
    WHEN (NEW.usage <> '{}') EXECUTE FUNCTION digest_usage();
