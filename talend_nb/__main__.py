from talend_nb.cli import main

raise SystemExit(main())
