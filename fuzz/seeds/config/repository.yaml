# repository
branch_prefix: feature/
env:
  URL: postgres://localhost/shop_${MUSTER_PORT}
mounts:
  - {source: /data/fixtures, link_at: test/fixtures}
scripts:
  - {name: reset-db, content: 'createdb shop_$MUSTER_PORT'}
setup: [npm ci, reset-db]
teardown: dropdb shop
