"""What stands in for the vehicle and the ECU on a bench."""
