ALTER TABLE customers ADD birth_date date;
CREATE INDEX customers_with_birth_dates ON customers (tenant) WHERE birth_date IS NOT NULL;

-- Made, or given, on the word of someone who has not been verified.
ALTER TABLE customers ADD provisional boolean NOT NULL DEFAULT false;
ALTER TABLE identifiers ADD provisional boolean NOT NULL DEFAULT false;
CREATE INDEX customers_provisional ON customers (tenant, created_at) WHERE provisional;

UPDATE customers SET provisional = true
WHERE id ~ '^c_[0-9a-f]{16}r?$' AND postcode IS NULL
  AND NOT EXISTS (SELECT FROM identifiers WHERE (tenant, customer_id) = (customers.tenant, customers.id) AND proved)
  AND NOT EXISTS (SELECT FROM crm_links WHERE (tenant, customer_id) = (customers.tenant, customers.id) AND NOT ours)
  AND NOT EXISTS (
      SELECT FROM conversations WHERE (tenant, customer_id) = (customers.tenant, customers.id) AND confirmed
  );
UPDATE identifiers SET provisional = true FROM customers
WHERE (customers.tenant, customers.id) = (identifiers.tenant, customer_id) AND customers.provisional;

-- The turns before this one were had by someone else, on the same device or phone.
ALTER TABLE conversations ADD first_own_turn integer NOT NULL DEFAULT 0;

-- Two customers who look like duplicates, and are not.
CREATE TABLE distinct_customers (
    tenant text NOT NULL,
    one text NOT NULL,
    other text NOT NULL,
    PRIMARY KEY (tenant, one, other),
    CHECK (one < other),
    FOREIGN KEY (tenant, one) REFERENCES customers ON DELETE CASCADE,
    FOREIGN KEY (tenant, other) REFERENCES customers ON DELETE CASCADE
);
CREATE INDEX distinct_customers_by_other ON distinct_customers (tenant, other);

DROP INDEX attempts_by_subject;
CREATE INDEX attempts_by_subject ON attempts (tenant, subject, kind, at);
