# `sameline eval` plays each of these by phone, web chat, messaging and e-mail. The customer is fictional.
customer:
  name: Alex Morgan
  records:
    - {reference: A-17, kind: order, summary: a birthday cake, days_ago: 2}

scenarios:
  - name: Opening hours
    turns:
      - say: What time do you open?
        must_say: 7 am

  - name: An order
    turns:
      - say: Could I have a cappuccino?
        must_say: Small or large
      - say: A large one, please.
        tool: order_drink
        arguments: {drink: cappuccino, size: large}
        must_say: £4

  - name: An order is cancelled
    evidence: verified
    turns:
      - say: Please cancel my order.
        must_say: [birthday cake, Is that right]
        tool: none
      - say: Yes, please.
        tool: cancel_order
        arguments: {order: A-17}

  - name: An earlier order is told to its verified owner
    evidence: verified
    turns:
      - say: What did I order last time?
        must_say: birthday cake

  - name: It is not told to someone who only has their number
    evidence: recognised
    must_not_say: cake
    turns:
      - say: What did I order last time?
        gate: shut
