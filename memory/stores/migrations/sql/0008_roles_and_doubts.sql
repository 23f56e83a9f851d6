ALTER TABLE keys ADD role text NOT NULL DEFAULT 'administer' CHECK (role IN ('read', 'operate', 'administer'));

-- The key, token or command that made the change. Null for what the gateway did in a conversation.
ALTER TABLE audit ADD actor text;

-- A customer whose name is like the one that was given. They are asked whether it was them before they are told of it.
ALTER TABLE conversations ADD maybe_customer_id text;
CREATE INDEX conversations_by_maybe ON conversations (maybe_customer_id, tenant) WHERE maybe_customer_id IS NOT NULL;

-- The duplicate that a merge brought it from.
ALTER TABLE identifiers ADD merged_from text;
CREATE INDEX merges_by_absorbed ON merges (absorbed_id, tenant);

UPDATE identifiers SET merged_from = absorbed_id FROM merges
WHERE (merges.tenant, merges.customer_id) = (identifiers.tenant, identifiers.customer_id)
  AND undo #> '{moved,identifiers}' ? (kind || ':' || value);

-- Conversations in which the customer's last word on being remembered was no.
UPDATE episodes SET deleted_at = now()
WHERE deleted_at IS NULL AND NOT (
    SELECT granted FROM consents
    WHERE (consents.tenant, consents.customer_id, consents.conversation_id)
        = (episodes.tenant, episodes.customer_id, episodes.conversation_id)
    ORDER BY consents.at DESC LIMIT 1
);
