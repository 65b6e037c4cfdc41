"""What a hybrid bus would burn on the logs, under each way of managing its energy."""
